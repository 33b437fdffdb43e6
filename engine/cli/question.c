#include "config.h"

#include "cli/question.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <stdlib.h>
#include <termios.h>

#include "base/fd.h"
#include "cli/command.h"

/* What a terminal lets a person type in one line. */
#define LONGEST_ANSWER 4096

struct OpfCliQuestion {
  OpfRecorder *recorder;
  OpfQuestion kind;
  OpfFd terminal;
  struct termios modes; /* as they were */
  guint watch;
};

static void end_prompt(OpfCliQuestion *question, gboolean has_line_end)
{
  g_clear_handle_id(&question->watch, g_source_remove);
  tcsetattr(question->terminal, TCSANOW, &question->modes);
  if (!has_line_end)
    dprintf(question->terminal, "\n");
}

static gboolean on_answer(int fd, GIOCondition condition, gpointer data)
{
  OpfCliQuestion *question = data;
  char answer[LONGEST_ANSWER + 1] = "";
  gboolean is_given = read(fd, answer, LONGEST_ANSWER) > 0;

  end_prompt(question, is_given && question->kind != OPF_QUESTION_SECRET);
  answer[strcspn(answer, "\n")] = '\0';
  if (question->kind == OPF_QUESTION_COPY)
    is_given &= g_ascii_tolower(*answer) == 'y' || rpmatch(answer) == 1;
  opf_recorder_answer(question->recorder, is_given ? answer : NULL);
  explicit_bzero(answer, sizeof answer);
  return G_SOURCE_REMOVE;
}

static void decline(OpfRecorder *recorder, OpfQuestion kind, const char *text)
{
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

  for (char **line = lines; *line; line++)
    opf_cli_say("%s", *line);
  opf_cli_say("%s", kind == OPF_QUESTION_COPY
                        ? _("Add --copy-recorder to copy it.")
                        : _("There is no terminal to ask this in. Run the command in one, or set "
                            "things up so that nothing is asked."));
  opf_recorder_answer(recorder, NULL);
}

OpfCliQuestion *opf_cli_question_new(OpfRecorder *recorder, OpfQuestion kind, const char *text)
{
  g_auto(OpfFd) terminal = open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC);
  struct termios modes;

  /* A job in the background would be stopped for touching the terminal. */
  if (terminal < 0 || tcgetpgrp(terminal) != getpgrp() || tcgetattr(terminal, &modes) != 0) {
    decline(recorder, kind, text);
    return NULL;
  }
  OpfCliQuestion *question = g_new(OpfCliQuestion, 1);
  *question = (OpfCliQuestion){recorder, kind, g_steal_fd(&terminal), modes};
  modes.c_lflag |= ICANON;
  if (kind == OPF_QUESTION_SECRET)
    modes.c_lflag &= ~(tcflag_t)ECHO;
  tcsetattr(question->terminal, TCSAFLUSH, &modes);
  dprintf(question->terminal, "%s ", text);
  if (kind == OPF_QUESTION_COPY)
    /* Translators: "y" always agrees, and so does your language's own letter for yes. */
    dprintf(question->terminal, "\n%s ", _("Copy it? [y/N]"));
  question->watch = g_unix_fd_add(question->terminal, G_IO_IN | G_IO_HUP, on_answer, question);
  return question;
}

void opf_cli_question_free(OpfCliQuestion *question)
{
  if (question->watch)
    end_prompt(question, FALSE);
  opf_fd_clear(&question->terminal);
  g_free(question);
}
