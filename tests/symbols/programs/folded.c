/* Two functions with the same code, which a linker can fold into one. */
volatile unsigned long sink;

__attribute__((noipa)) void never_called(long rounds)
{
  for (long i = 0; i < rounds; i++)
    sink += i;
}

__attribute__((noipa)) void really_hot(long rounds)
{
  for (long i = 0; i < rounds; i++)
    sink += i;
}

int main(int argc, char **argv)
{
  if (argc > 5)
    never_called(7);
  really_hot(7);
  return 0;
}
