/* A drawing program's main loop, without its window: 60 frames a second, and an autosave. */
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define FRAME_NS 16666667
#define FRAMES 200
#define PAGES 40
#define RIGHT_CHECKSUM 0x25594a47u

static unsigned checksum;

/* These two stand in for real work, of a nanosecond or two for each step. */
__attribute__((noinline)) void draw(unsigned frame)
{
  for (unsigned i = 0; i < 1500000; i++) frame = (frame ^ frame >> 13) * 2654435761u + i;
  checksum += frame;
}

__attribute__((noinline)) void save_page(unsigned page)
{
  for (unsigned i = 0; i < 2500000; i++) page = (page ^ page >> 13) * 2654435761u + i;
  checksum += page;
}

/* Every page must be saved once in 40 frames. */
__attribute__((noinline)) void on_frame(unsigned frame)
{
  draw(frame);
  if (frame % PAGES == PAGES / 2) {
    for (unsigned page = 0; page < PAGES; page++) save_page(page);
  }
}

int main(void)
{
  struct pollfd timer = {timerfd_create(CLOCK_MONOTONIC, 0), POLLIN};
  struct itimerspec period = {{0, FRAME_NS}, {0, FRAME_NS}};
  uint64_t ticks, dropped = 0;

  timerfd_settime(timer.fd, 0, &period, NULL);
  for (unsigned frame = 0; frame < FRAMES; frame++) {
    if (poll(&timer, 1, -1) < 0 || read(timer.fd, &ticks, sizeof ticks) < 0) abort();
    dropped += ticks - 1;
    on_frame(frame);
  }

  printf("%u frames dropped\n", (unsigned)dropped);
  printf("checksum %08x: %s\n", checksum, checksum == RIGHT_CHECKSUM ? "right" : "WRONG");
  return checksum == RIGHT_CHECKSUM ? EXIT_SUCCESS : EXIT_FAILURE;
}
