#include "base/error.h"
#include "fixture.h"

/* A job that stays at work until the test lets it finish. */
typedef struct {
  GAsyncQueue *entered, *released;
  gboolean fails;
  gboolean saw_cancellation, is_done, is_freed, result_is_freed;
  GError *error;
} Work;

static gpointer work(gpointer input, const OpfProgress *progress, GError **error)
{
  Work *job = input;

  opf_progress_step(progress, 1, 4, NULL);
  g_async_queue_push(job->entered, job);
  g_async_queue_pop(job->released);
  job->saw_cancellation = g_cancellable_is_cancelled(progress->cancellable);
  if (job->fails)
    opf_fail(error, OPF_ERROR_NOT_FOUND, "%s", "out of luck");
  return job->fails ? NULL : job;
}

static void on_done(gpointer owner, gpointer result, gpointer input)
{
  ((Work *)result)->is_done = TRUE;
}

static void on_failed(gpointer owner, const GError *error, gpointer input)
{
  g_assert_null(((Work *)input)->error);
  ((Work *)input)->error = g_error_copy(error);
}

static void free_input(gpointer input)
{
  Work *job = input;

  job->is_freed = TRUE;
  g_async_queue_unref(job->entered);
  g_async_queue_unref(job->released);
}

static void free_result(gpointer result)
{
  ((Work *)result)->result_is_freed = TRUE;
}

static const OpfJobKind plain = {NULL, work, on_done, free_input, free_result};
static const OpfJobKind shown = {"Working", work, on_done, free_input, free_result, on_failed};
static const OpfJobKind saving = {NULL,       work,        on_done,
                                  free_input, free_result, .runs_beside_others = TRUE};

static void start(Fixture *fixture, gpointer owner, const OpfJobKind *kind, Work *job)
{
  job->entered = g_async_queue_new();
  job->released = g_async_queue_new();
  opf_jobs_start(opf_state_get_jobs(fixture->state), owner, kind, job);
  g_async_queue_pop(job->entered);
}

static void finish(Work *job)
{
  g_async_queue_push(job->released, job);
  AWAIT(job->is_freed);
}

static void assert_completes(Work *job)
{
  finish(job);
  g_assert_true(job->is_done);
  g_assert_false(job->saw_cancellation || job->result_is_freed);
}

static void assert_is_dropped(Work *job)
{
  finish(job);
  g_assert_false(job->is_done);
  g_assert_true(job->saw_cancellation && job->result_is_freed);
}

static void test_the_newest_job_of_an_owner_and_kind_wins(Fixture *fixture)
{
  Work older = {0}, newer = {0}, other_kind = {0}, other_owner = {0};

  start(fixture, fixture->state, &plain, &older);
  start(fixture, fixture->state, &shown, &other_kind);
  start(fixture, fixture->runs, &plain, &other_owner);
  start(fixture, fixture->state, &plain, &newer);
  assert_completes(&newer);
  assert_completes(&other_kind);
  assert_completes(&other_owner);
  g_assert_true(opf_jobs_are_running(opf_state_get_jobs(fixture->state)));
  assert_is_dropped(&older);
  g_assert_false(opf_jobs_are_running(opf_state_get_jobs(fixture->state)));
}

static void test_a_destroyed_owner_is_not_called(Fixture *fixture)
{
  GObject *owner = g_object_new(G_TYPE_OBJECT, NULL);
  Work job = {0};

  start(fixture, owner, &plain, &job);
  g_assert_finalize_object(owner);
  assert_is_dropped(&job);
}

static void test_saving_outlasts_newer_jobs_and_quitting(Fixture *fixture)
{
  Work first = {0}, second = {0}, drawing = {0};

  start(fixture, fixture->state, &saving, &first);
  start(fixture, fixture->state, &saving, &second);
  start(fixture, fixture->state, &plain, &drawing);
  opf_jobs_wind_down(opf_state_get_jobs(fixture->state));
  assert_completes(&first);
  assert_completes(&second);
  assert_is_dropped(&drawing);
}

static void test_a_failure_is_told_once(Fixture *fixture)
{
  Work handled = {.fails = TRUE}, superseded = {.fails = TRUE}, unhandled = {.fails = TRUE};

  start(fixture, fixture->state, &shown, &handled);
  start(fixture, fixture->state, &plain, &superseded);
  start(fixture, fixture->state, &plain, &unhandled);
  finish(&handled);
  finish(&superseded);
  g_assert_error(handled.error, OPF_ERROR, OPF_ERROR_NOT_FOUND);
  g_assert_cmpstr(fixture->problems->str, ==, "");
  finish(&unhandled);
  g_assert_cmpstr(fixture->problems->str, ==, ": out of luck: \n");
  g_error_free(handled.error);
}

static void test_a_slow_job_shows_its_progress_and_can_be_cancelled(Fixture *fixture)
{
  OpfJobs *jobs = opf_state_get_jobs(fixture->state);
  Work silent = {0}, job = {0};
  double fraction;

  start(fixture, fixture->state, &plain, &silent);
  start(fixture, fixture->state, &shown, &job);
  AWAIT(opf_jobs_get_activity(jobs, &fraction));
  g_assert_cmpstr(opf_jobs_get_activity(jobs, &fraction), ==, "Working");
  g_assert_cmpfloat(fraction, ==, 0.25);

  opf_jobs_cancel_activity(jobs);
  g_assert_error(job.error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_assert_null(opf_jobs_get_activity(jobs, &fraction));
  assert_is_dropped(&job);
  assert_completes(&silent);
  g_error_free(job.error);
}

int main(int argc, char **argv)
{
  init_tests(&argc, &argv);
  add_test("/jobs/newest-wins", test_the_newest_job_of_an_owner_and_kind_wins);
  add_test("/jobs/destroyed-owner", test_a_destroyed_owner_is_not_called);
  add_test("/jobs/saving", test_saving_outlasts_newer_jobs_and_quitting);
  add_test("/jobs/failure", test_a_failure_is_told_once);
  add_test("/jobs/slow", test_a_slow_job_shows_its_progress_and_can_be_cancelled);
  return g_test_run();
}
