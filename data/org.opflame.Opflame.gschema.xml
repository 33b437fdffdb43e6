<?xml version="1.0" encoding="UTF-8"?>
<schemalist gettext-domain="opflame">
  <schema id="org.opflame.Opflame" path="/org/opflame/Opflame/">
    <key name="window-size" type="(ii)">
      <default>(1280, 760)</default>
      <summary>Width and height of the window</summary>
    </key>
    <key name="window-maximized" type="b">
      <default>false</default>
      <summary>Whether the window is maximized</summary>
    </key>
    <key name="show-runs" type="b">
      <default>true</default>
      <summary>Whether the list of runs is shown</summary>
    </key>
    <key name="show-timeline" type="b">
      <default>true</default>
      <summary>Whether the timeline is shown</summary>
    </key>
    <key name="show-source" type="b">
      <default>true</default>
      <summary>Whether the source and the callers are shown</summary>
    </key>
    <key name="runs-width" type="i">
      <range min="0" max="10000"/>
      <default>200</default>
      <summary>Width of the list of runs</summary>
    </key>
    <key name="timeline-height" type="i">
      <range min="0" max="10000"/>
      <default>0</default>
      <summary>Height of the timeline, or 0 to fit its tracks</summary>
    </key>
    <key name="page-share" type="d">
      <range min="0" max="1"/>
      <default>0.68</default>
      <summary>Share of the height that the page takes above the source</summary>
    </key>
    <key name="source-share" type="d">
      <range min="0" max="1"/>
      <default>0.64</default>
      <summary>Share of the width that the source takes beside the callers</summary>
    </key>
    <key name="page-width-share" type="d">
      <range min="0" max="1"/>
      <default>0.58</default>
      <summary>Share of the width that the page takes beside the source, in a wide window</summary>
    </key>
    <key name="source-height-share" type="d">
      <range min="0" max="1"/>
      <default>0.7</default>
      <summary>Share of the height that the source takes above the callers, in a wide window</summary>
    </key>
    <key name="heap-chart-share" type="d">
      <range min="0" max="1"/>
      <default>0.56</default>
      <summary>Share of the width that the chart of the heap takes beside its owners</summary>
    </key>
    <key name="color-scheme" type="s">
      <choices>
        <choice value="system"/>
        <choice value="light"/>
        <choice value="dark"/>
      </choices>
      <default>'system'</default>
      <summary>Whether the window is light or dark</summary>
    </key>
    <key name="flame-icicle" type="b">
      <default>false</default>
      <summary>Whether flame graphs hang from the top</summary>
    </key>
    <key name="editor-command" type="s">
      <default>''</default>
      <summary>Command that opens a source line</summary>
      <description>%f stands for the file and %l for the line. If it is empty, the desktop’s own editor opens the file.</description>
    </key>
    <key name="labs-folder" type="s">
      <default>'opflame-labs'</default>
      <summary>Folder that labs are copied to; a relative one is in the home folder</summary>
    </key>
    <key name="debug-folders" type="as">
      <default>[]</default>
      <summary>Further folders of debug files</summary>
    </key>
    <key name="sysroot" type="s">
      <default>''</default>
      <summary>Folder with the files of the machine that an opened profile is from</summary>
    </key>
    <key name="kallsyms" type="s">
      <default>''</default>
      <summary>Copy of that machine’s /proc/kallsyms</summary>
    </key>
    <key name="last-offered-boot" type="s">
      <default>''</default>
      <summary>The latest recorded boot that was offered: its time and its path</summary>
    </key>
    <key name="last-interrupted-run" type="x">
      <default>0</default>
      <summary>When the latest interrupted run that was offered began, in microseconds since 1970</summary>
    </key>
    <key name="source-folders" type="as">
      <default>[]</default>
      <summary>Folders in which to look for source files</summary>
    </key>
    <key name="source-mappings" type="as">
      <default>[]</default>
      <summary>Folders of source files that have moved</summary>
      <description>Each is OLD=NEW. An equals sign within OLD is written twice.</description>
    </key>
    <key name="own-code" type="a{sv}">
      <default>{}</default>
      <summary>Paths of binaries, each with whether it is the user’s own code</summary>
    </key>
    <key name="assembly-syntax" type="s">
      <choices>
        <choice value="intel"/>
        <choice value="att"/>
      </choices>
      <default>'intel'</default>
      <summary>Syntax of x86 assembly</summary>
    </key>
    <key name="timeline-by-cpu" type="b">
      <default>false</default>
      <summary>Whether the timeline has a track for each CPU, and not for each thread</summary>
    </key>
    <key name="command-history" type="as">
      <default>[]</default>
      <summary>Recorded commands, the latest first</summary>
    </key>
    <key name="remote-host" type="s">
      <default>''</default>
      <summary>The other machine to record on, as ssh names it</summary>
    </key>
    <key name="remote-folder" type="s">
      <default>''</default>
      <summary>The command’s folder on that machine</summary>
    </key>
    <key name="build-folder" type="s">
      <default>''</default>
      <summary>Where this machine has the unstripped programs of that one</summary>
    </key>
    <key name="record-options" type="a{sv}">
      <default>{}</default>
      <summary>Events and settings of the next recording</summary>
    </key>
    <key name="saved-presets" type="a(sa{sv})">
      <default>[]</default>
      <summary>The user’s own presets: each one’s name, and its events and settings</summary>
    </key>
    <key name="default-separation" type="s">
      <default>'none'</default>
      <summary>How a profile is split when it opens</summary>
      <description>One of none, process, thread, thread-name, cpu and module.</description>
    </key>
  </schema>
</schemalist>
