package org.example.words;

import java.util.ArrayList;
import java.util.List;

/** Spends its time in a library, under one line. Its argument says how it ends. */
public class Words {
  static int dedupe(List<String> all) {
    List<String> seen = new ArrayList<>();
    for (String each : all)
      if (!seen.contains(each)) // HOT
        seen.add(each);
    return seen.size();
  }

  static synchronized void nap() {
    try {
      Thread.sleep(400); // NAP
    } catch (InterruptedException interruption) {
      throw new IllegalStateException(interruption);
    }
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments[0].equals("naps")) {
      for (int i = 0; i < 3; i++)
        new Thread(Words::nap).start();
      return;
    }
    List<String> all = new ArrayList<>();
    for (int i = 0; i < 20000; i++)
      all.add("word" + i);
    System.out.println(dedupe(all));
    System.out.println(System.getenv().keySet().stream().sorted().toList());
    while (arguments[0].equals("never"))
      dedupe(all);
  }
}
