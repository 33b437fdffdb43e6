/* Two functions with the same code, which a linker can fold into one. */
volatile unsigned long sink;

__attribute__((noinline)) void twin(long rounds)
{
  for (long i = 0; i < rounds; i++)
    sink += i;
}

__attribute__((noinline)) void other_twin(long rounds)
{
  for (long i = 0; i < rounds; i++)
    sink += i;
}

__attribute__((noinline)) static void by_call(void)
{
  other_twin(50000000);
  sink++;
}

__attribute__((noinline)) static void by_jump(void)
{
  twin(50000000);
}

int main(void)
{
  by_call();
  by_jump();
  return 0;
}
