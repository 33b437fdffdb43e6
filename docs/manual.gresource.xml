<?xml version="1.0" encoding="UTF-8"?>
<!-- The files of this folder, which are built into the window as its manual. -->
<gresources>
  <gresource prefix="/org/opflame/Opflame/manual">
    <file>accessibility.md</file>
    <file>accounting.md</file>
    <file>annotation.md</file>
    <file>architecture.md</file>
    <file>boards.md</file>
    <file>boot.md</file>
    <file>capture-format.md</file>
    <file>command-line.md</file>
    <file>comparing.md</file>
    <file>counting.md</file>
    <file>events.md</file>
    <file>first-profile.md</file>
    <file>flame-graphs.md</file>
    <file>formats.md</file>
    <file>index.md</file>
    <file>installing.md</file>
    <file>labs.md</file>
    <file>languages.md</file>
    <file>latency.md</file>
    <file>limits.md</file>
    <file>marks.md</file>
    <file>memory.md</file>
    <file>other-profilers.md</file>
    <file>performance.md</file>
    <file>permissions.md</file>
    <file>python.md</file>
    <file>java-and-node.md</file>
    <file>recording.md</file>
    <file>reports.md</file>
    <file>security.md</file>
    <file>simulation.md</file>
    <file>stalls.md</file>
    <file>symbols.md</file>
    <file>tables.md</file>
    <file>testing.md</file>
    <file>time-chart.md</file>
    <file>timeline.md</file>
    <file>troubleshooting.md</file>
    <file>user-guide.md</file>
    <file>waiting.md</file>
    <!-- Pictures -->
    <file>boot.png</file>
    <file>compare.png</file>
    <file>events.png</file>
    <file>flame-graph.png</file>
    <file>lab.png</file>
    <file>screenshot.png</file>
    <file>time-chart.png</file>
    <!-- French -->
    <file>first-profile.fr.md</file>
    <file>flame-graphs.fr.md</file>
    <file>index.fr.md</file>
    <file>troubleshooting.fr.md</file>
    <!-- Polish -->
    <file>first-profile.pl.md</file>
    <file>flame-graphs.pl.md</file>
    <file>index.pl.md</file>
    <file>troubleshooting.pl.md</file>
    <!-- Russian -->
    <file>first-profile.ru.md</file>
    <file>flame-graphs.ru.md</file>
    <file>index.ru.md</file>
    <file>troubleshooting.ru.md</file>
  </gresource>
</gresources>
