/* Three players throw two dice many times, while an announcer keeps a scoreboard up to date. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PLAYERS 3
#define TURNS 1500
#define THROWS_IN_A_TURN 100000
#define SUMS 13
#define RIGHT_CHECKSUM 0xc7b3c6e1u

static unsigned tally[SUMS];
static pthread_mutex_t tally_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_over;
static bool board_is_right;

/* Stands in for a slow network. The counts must not change while they are on their way. */
static void send_to_board(const unsigned counts[])
{
  static bool was_garbled;
  unsigned sent[SUMS];

  memcpy(sent, counts, sizeof sent);
  usleep(40000);
  was_garbled |= memcmp(sent, counts, sizeof sent) != 0;
  board_is_right = !was_garbled;
}

static void *announce(void *unused)
{
  do {
    pthread_mutex_lock(&tally_lock);
    send_to_board(tally);
    pthread_mutex_unlock(&tally_lock);
    usleep(1000);
  } while (!is_over);
  return unused;
}

/* Each throw has its own fixed outcome, whichever player makes it. */
static unsigned throw_dice(unsigned number)
{
  unsigned first = (number * 2654435761u >> 16) * 6 >> 16;
  unsigned second = (number * 1779033703u >> 16) * 6 >> 16;
  return 2 + first + second;
}

static void *play(void *first_turn)
{
  for (unsigned turn = *(unsigned *)first_turn; turn < TURNS; turn += PLAYERS) {
    unsigned mine[SUMS] = {0};
    for (unsigned i = 0; i < THROWS_IN_A_TURN; i++) mine[throw_dice(turn * THROWS_IN_A_TURN + i)]++;

    pthread_mutex_lock(&tally_lock);
    for (int sum = 0; sum < SUMS; sum++) tally[sum] += mine[sum];
    pthread_mutex_unlock(&tally_lock);
  }
  return NULL;
}

static pthread_t start(void *(*work)(void *), void *argument)
{
  pthread_t thread;

  if (pthread_create(&thread, NULL, work, argument) != 0) abort();
  return thread;
}

int main(void)
{
  pthread_t announcer = start(announce, NULL), players[PLAYERS];
  unsigned first_turns[PLAYERS], checksum = 0;

  for (unsigned i = 0; i < PLAYERS; i++) {
    first_turns[i] = i;
    players[i] = start(play, &first_turns[i]);
  }
  for (unsigned i = 0; i < PLAYERS; i++) pthread_join(players[i], NULL);
  is_over = true;
  pthread_join(announcer, NULL);
  for (int sum = 0; sum < SUMS; sum++) checksum = checksum * 31 + tally[sum];
  checksum += board_is_right;

  printf("checksum %08x: %s\n", checksum, checksum == RIGHT_CHECKSUM ? "right" : "WRONG");
  return checksum == RIGHT_CHECKSUM ? EXIT_SUCCESS : EXIT_FAILURE;
}
