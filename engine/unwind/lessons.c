#include "unwind/lessons.h"

struct OpfLessons {
  GMutex lock;
  OpfIdMap jumps;
  OpfIdMap reach_keys;
  GPtrArray *reaches;
};

static void free_reach(gpointer reach)
{
  opf_range_index_clear(&((OpfReach *)reach)->ranges);
  g_free(reach);
}

OpfLessons *opf_lessons_new(void)
{
  OpfLessons *lessons = g_atomic_rc_box_new0(OpfLessons);

  g_mutex_init(&lessons->lock);
  lessons->reaches = g_ptr_array_new_with_free_func(free_reach);
  return lessons;
}

OpfLessons *opf_lessons_ref(OpfLessons *lessons)
{
  return g_atomic_rc_box_acquire(lessons);
}

static void clear_lessons(gpointer data)
{
  OpfLessons *lessons = data;

  opf_id_map_clear(&lessons->jumps);
  opf_id_map_clear(&lessons->reach_keys);
  g_ptr_array_unref(lessons->reaches);
  g_mutex_clear(&lessons->lock);
}

void opf_lessons_unref(OpfLessons *lessons)
{
  g_atomic_rc_box_release_full(lessons, clear_lessons);
}

guint32 opf_lessons_jump(OpfLessons *lessons, guint64 key)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lessons->lock);
  return opf_id_map_get(&lessons->jumps, key);
}

void opf_lessons_add_jump(OpfLessons *lessons, guint64 key, guint32 jump)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lessons->lock);
  opf_id_map_set(&lessons->jumps, key, jump);
}

const OpfReach *opf_lessons_reach(OpfLessons *lessons, guint64 entry)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lessons->lock);
  guint32 index = opf_id_map_get(&lessons->reach_keys, entry);

  return index == OPF_NONE ? NULL : lessons->reaches->pdata[index];
}

const OpfReach *opf_lessons_add_reach(OpfLessons *lessons, guint64 entry, const OpfReach *reach)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lessons->lock);
  OpfReach *kept = g_memdup2(reach, sizeof *reach);

  opf_id_map_set(&lessons->reach_keys, entry, lessons->reaches->len);
  g_ptr_array_add(lessons->reaches, kept);
  return kept;
}
