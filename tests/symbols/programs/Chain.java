/** Spends its time under main, outer and leaf; with an argument, until it is ended. */
public class Chain {
  static int leaf(int x) {
    for (int step = 0; step < 20000; step++)
      x = x * x % 1000003 + 7;
    return x;
  }

  static int outer(int x) {
    for (int round = 0; round < 50; round++)
      x = leaf(x);
    return x;
  }

  public static void main(String[] arguments) {
    int x = 2;
    for (int round = 0; round < 150 || arguments.length > 0; round++) {
      x = outer(x);
      if (round == 50)
        System.out.println("warm");
    }
  }
}
