/* A module that gives a headless Weston a seat with a keyboard, as every real desktop
 * has: without one, GTK 3 logs criticals in any program. libweston exports these functions but
 * installs no header for them. */
#include <stddef.h>

struct weston_compositor;
struct weston_seat;
struct xkb_keymap;

void weston_seat_init(struct weston_seat *seat, struct weston_compositor *compositor,
                      const char *name);
int weston_seat_init_keyboard(struct weston_seat *seat, struct xkb_keymap *keymap);

int wet_module_init(struct weston_compositor *compositor, int *argc, char **argv)
{
  /* Far more than any version's structure takes. */
  static max_align_t storage[1024];
  struct weston_seat *seat = (struct weston_seat *)storage;

  weston_seat_init(seat, compositor, "default");
  return weston_seat_init_keyboard(seat, NULL);
}
