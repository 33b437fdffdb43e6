/* Spins, for 0.2 s of CPU time, in each kind of place that hides a function's callers.
 *
 * hidden KIND [LIBRARY] */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
#define PAGE 4096
#define SPIN_FOR(work)                                                                             \
  for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)                                 \
  work

static volatile unsigned long sink;

KEEP static void leaf(volatile void *room)
{
  SPIN_FOR(for (int i = 0; i < 300000; i++) sink++);
}

KEEP static void large_frame(void)
{
  char room[100000];
  leaf(memset(room, 1, sizeof room));
  sink++;
}

KEEP static void unwritten_frame(void)
{
  volatile char room[20000];
  leaf(room);
  sink++;
}

KEEP static void on_signal(int number)
{
  leaf(NULL);
  sink++;
}

KEEP static void signal_stack(void)
{
  static char room[65536];
  sigaltstack(&(stack_t){room, 0, sizeof room}, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
  raise(SIGUSR1);
  sink++;
}

KEEP static void last_hop(void)
{
  leaf(NULL);
}

KEEP static void tail_calls(void)
{
  sink++;
  last_hop();
}

KEEP static void memfd_library(const char *path, int closes)
{
  int fd = memfd_create("library", 0);
  char name[64];

  sendfile(fd, open(path, O_RDONLY), NULL, 1 << 28);
  snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
  void *library = dlopen(name, RTLD_NOW);
  if (closes)
    close(fd);
  ((void (*)(const char *))dlsym(library, "run"))("unwritten_frame");
  sink++;
}

#ifdef __x86_64__
/* Each saves registers and counts down from its argument. The first has no rules, and the second
 * has rules that mention nothing. */
#define COUNT_DOWN                                                                                 \
  "push %rbx; push %rbp; push %r12; push %r13; push %r14; mov %rsp, %rbx; and $-64, %rsp;"         \
  "sub $128, %rsp; mov %rbx, 8(%rsp); mov $1, %ebp; xor %ebx, %ebx; mov %rbx, (%rsp);"             \
  "1: imul %rbp, %rbp; dec %rdi; jnz 1b;"                                                          \
  "mov 8(%rsp), %rsp; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret;"
__asm__(".text; .type without_rules, @function; without_rules:" COUNT_DOWN
        "end_of_code: .size without_rules, . - without_rules;"
        ".type with_false_rules, @function; with_false_rules: .cfi_startproc;" COUNT_DOWN
        ".cfi_endproc; .size with_false_rules, . - with_false_rules");
__attribute__((visibility("hidden"))) void without_rules(long), with_false_rules(long);
__attribute__((visibility("hidden"))) extern const char end_of_code[];

KEEP static void no_rules(void)
{
  SPIN_FOR(without_rules(1000000));
}

KEEP static void false_rules(void)
{
  SPIN_FOR(with_false_rules(1000000));
}

/* As OpenSSL does, it moves the stack pointer in a loop and keeps the caller's just below it. */
__asm__(".text; .type with_red_zone, @function; with_red_zone: .cfi_startproc;"
        "lea 8(%rsp), %rax; .cfi_def_cfa %rax, 0; and $-64, %rsp; mov %rax, -8(%rsp);"
        ".cfi_escape 0x0f, 3, 0x77, 0x78, 0x06;" /* the CFA is the word at rsp - 8 */
        "1: imul %rax, %rax; dec %rdi; jnz 1b;"
        "mov -8(%rsp), %rax; .cfi_def_cfa %rax, 0; lea -8(%rax), %rsp; ret;"
        ".cfi_endproc; .size with_red_zone, . - with_red_zone");
__attribute__((visibility("hidden"))) void with_red_zone(long);

KEEP static void rules_in_red_zone(void)
{
  SPIN_FOR(with_red_zone(1000000));
}

/* As a C library's variants of memcpy do, one function jumps into the middle of another. */
__asm__(".text; .type side_door, @function; side_door: .cfi_startproc; inc %rdi; jmp 1f;"
        ".cfi_endproc; .size side_door, . - side_door;"
        ".type shared_loop, @function; shared_loop: .cfi_startproc; add $2, %rdi;"
        "1: imul %rax, %rax; dec %rdi; jnz 1b; ret;"
        ".cfi_endproc; .size shared_loop, . - shared_loop");
__attribute__((visibility("hidden"))) void side_door(long);

KEEP static void jump_inside(void)
{
  SPIN_FOR(side_door(1000000));
}

/* Such a jump may be the last of two, or the first. */
__asm__(".text; .type to_side_door, @function; to_side_door: .cfi_startproc; inc %rdi;"
        "jmp side_door; .cfi_endproc; .size to_side_door, . - to_side_door;"
        ".type into_passage, @function; into_passage: .cfi_startproc; inc %rdi; jmp 1f;"
        ".cfi_endproc; .size into_passage, . - into_passage;"
        ".type passage, @function; passage: .cfi_startproc; inc %rdi; 1: inc %rdi;"
        "jmp shared_loop; .cfi_endproc; .size passage, . - passage");
__attribute__((visibility("hidden"))) void to_side_door(long), into_passage(long);

KEEP static void last_jump_inside(void)
{
  SPIN_FOR(to_side_door(1000000));
}

KEEP static void first_jump_inside(void)
{
  SPIN_FOR(into_passage(1000000));
}

/* As LuaJIT does, it jumps to generated code, which jumps back. */
__asm__(".text; interpreter: push %rbp; xor %ebp, %ebp; push %rbp; push %rbp; lea 2f(%rip), %rdx;"
        "jmp *%rsi; 2: pop %rbp; pop %rbp; pop %rbp; ret;"
        "trace: imul %rax, %rax; dec %rdi; jnz trace; jmp *%rdx; end_of_trace:");
__attribute__((visibility("hidden"))) void interpreter(long, void *);
__attribute__((visibility("hidden"))) extern const char trace[], end_of_trace[];

static void *copy_code(const void *code, size_t size)
{
  return memcpy(
      mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
      code, size);
}

KEEP static void generated_code(void)
{
  void (*code)(long) = copy_code(without_rules, end_of_code - (char *)without_rules);
  SPIN_FOR(code(1000000));
}

KEEP static void borrowed_frame(void)
{
  static void *volatile code;
  code = copy_code(trace, end_of_trace - trace);
  SPIN_FOR(interpreter(1000000, code));
}
#endif

__attribute__((section("movable"), aligned(PAGE), noipa)) static void moved_leaf(void)
{
  SPIN_FOR(for (int i = 0; i < 300000; i++) sink++);
}
__asm__(".section movable, \"ax\"; .subsection 1; .balign 4096; .text");

/* As programs do to put their code on huge pages. */
static void move_code(void)
{
  static char saved[PAGE];

  memcpy(saved, moved_leaf, PAGE);
  void *page = mmap(moved_leaf, PAGE, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  mprotect(memcpy(page, saved, PAGE), PAGE, PROT_READ | PROT_EXEC);
}

KEEP static void moved_code(void)
{
  move_code();
  moved_leaf();
  sink++;
}

/* It says when it is ready to be attached to, and goes on until it is killed. */
KEEP static void moved_before(void)
{
  move_code();
  write(STDOUT_FILENO, "\n", 1);
  for (;;)
    moved_leaf();
}

#define KIND(name)                                                                                 \
  if (strcmp(kind, #name) == 0)                                                                    \
  name()

KEEP void run(const char *kind)
{
  KIND(large_frame);
  KIND(unwritten_frame);
  KIND(signal_stack);
  KIND(tail_calls);
  KIND(moved_code);
  KIND(moved_before);
#ifdef __x86_64__
  KIND(no_rules);
  KIND(false_rules);
  KIND(rules_in_red_zone);
  KIND(jump_inside);
  KIND(last_jump_inside);
  KIND(first_jump_inside);
  KIND(generated_code);
  KIND(borrowed_frame);
#endif
  sink++;
}

int main(int argc, char **argv)
{
  if (argc > 2)
    memfd_library(argv[2], strcmp(argv[1], "closed_memfd") == 0);
  else
    run(argv[1]);
  return 0;
}
