#include "cli/screen.h"

#include <glib-unix.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/text.h"

/* The alternate screen, without a cursor and without wrapping. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"
#define START_LINE "\033[%u;1H\033[K"
#define REVERSE "\033[7m"
#define NORMAL "\033[m"

#define DEFAULT_ROWS 24
#define DEFAULT_COLUMNS 80

struct OpfScreen {
  struct termios settings;
  OpfKeyHandler handler;
  gpointer data;
  guint key_source, resize_source;
};

static void enter(const OpfScreen *screen)
{
  struct termios raw = screen->settings;

  raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
  raw.c_cc[VMIN] = 1;
  raw.c_cc[VTIME] = 0;
  /* Ctrl+Z and Ctrl+\ arrive as keys, or they would leave the terminal in this state. */
  raw.c_cc[VSUSP] = raw.c_cc[VQUIT] = _POSIX_VDISABLE;
  tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  fputs(ENTER, stdout);
  fflush(stdout);
}

static void leave(const OpfScreen *screen)
{
  fputs(LEAVE, stdout);
  fflush(stdout);
  tcsetattr(STDIN_FILENO, TCSANOW, &screen->settings);
}

/* Returns how many of the bytes make up the first key. */
static gsize handle_key(OpfScreen *screen, const guchar *bytes, gsize size)
{
  if (bytes[0] == screen->settings.c_cc[VSUSP]) {
    leave(screen);
    raise(SIGTSTP);
    enter(screen);
    screen->handler(OPF_KEY_REDRAW, screen->data);
    return 1;
  }
  if (bytes[0] != '\033' || size < 3) {
    screen->handler(bytes[0], screen->data);
    return 1;
  }

  gsize last = 2;
  while (last + 1 < size && bytes[last] < '@')
    last++;
  if (bytes[last] == 'A' || bytes[last] == 'B')
    screen->handler(bytes[last] == 'A' ? OPF_KEY_UP : OPF_KEY_DOWN, screen->data);
  return last + 1;
}

static gboolean on_input(int fd, GIOCondition condition, gpointer data)
{
  OpfScreen *screen = data;
  guchar bytes[256];
  ssize_t size = TEMP_FAILURE_RETRY(read(fd, bytes, sizeof bytes));

  if (size <= 0) {
    screen->key_source = 0;
    return G_SOURCE_REMOVE;
  }
  for (gsize at = 0; at < (gsize)size;)
    at += handle_key(screen, bytes + at, size - at);
  return G_SOURCE_CONTINUE;
}

static gboolean on_resize(gpointer data)
{
  OpfScreen *screen = data;

  screen->handler(OPF_KEY_REDRAW, screen->data);
  return G_SOURCE_CONTINUE;
}

OpfScreen *opf_screen_open(OpfKeyHandler handler, gpointer data)
{
  OpfScreen screen = {.handler = handler, .data = data};

  if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &screen.settings) < 0 ||
      g_strcmp0(g_getenv("TERM"), "dumb") == 0)
    return NULL;

  OpfScreen *self = g_memdup2(&screen, sizeof screen);
  enter(self);
  self->key_source = g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP, on_input, self);
  self->resize_source = g_unix_signal_add(SIGWINCH, on_resize, self);
  return self;
}

void opf_screen_close(OpfScreen *screen)
{
  g_clear_handle_id(&screen->key_source, g_source_remove);
  g_source_remove(screen->resize_source);
  leave(screen);
  g_free(screen);
}

static struct winsize measure(void)
{
  struct winsize size = {0};

  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 || !size.ws_row || !size.ws_col)
    return (struct winsize){.ws_row = DEFAULT_ROWS, .ws_col = DEFAULT_COLUMNS};
  return size;
}

guint opf_screen_height(const OpfScreen *screen)
{
  return measure().ws_row;
}

/* Appends as much of `line` as fits, and returns the columns that are left. */
static gsize append_cut(GString *page, const char *line, gsize room)
{
  for (const char *at = line; *at; at = g_utf8_next_char(at)) {
    char character[8] = "";
    gsize width = opf_text_width(g_utf8_strncpy(character, at, 1));
    if (width > room)
      break;
    g_string_append(page, character);
    room -= width;
  }
  return room;
}

void opf_screen_draw(OpfScreen *screen, const char *lines, guint heading, const char *footer)
{
  struct winsize size = measure();
  g_auto(GStrv) split = g_strsplit(lines, "\n", -1);
  guint n_lines = g_strv_length(split);
  g_autoptr(GString) page = g_string_new(NULL);

  for (guint row = 0; row < size.ws_row; row++) {
    gboolean last = row + 1 == size.ws_row, stands_out = last || row == heading;
    const char *line = row < n_lines ? split[row] : "";
    g_string_append_printf(page, START_LINE "%s", row + 1, stands_out ? REVERSE : "");
    gsize left = append_cut(page, last ? footer : line, size.ws_col);
    if (stands_out)
      g_string_append_printf(page, "%*s" NORMAL, (int)left, "");
  }
  fputs(page->str, stdout);
  fflush(stdout);
}
