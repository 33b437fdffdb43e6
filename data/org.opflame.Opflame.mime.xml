<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-opflame-capture">
    <comment>Opflame capture</comment>
    <icon name="org.opflame.Opflame"/>
    <glob pattern="*.opflame"/>
    <magic priority="80">
      <match type="string" offset="0" value="\x89OPFLAM\x0a"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-perf-data">
    <comment>perf recording</comment>
    <glob pattern="perf.data"/>
    <magic priority="80">
      <match type="string" offset="0" value="PERFILE2"/>
      <match type="string" offset="0" value="2ELIFREP"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-gmon-data">
    <comment>gprof profile</comment>
    <glob pattern="gmon.out"/>
    <magic priority="80">
      <match type="string" offset="0" value="gmon\x01\x00\x00\x00"/>
      <match type="string" offset="0" value="gmon\x00\x00\x00\x01"/>
    </magic>
  </mime-type>
</mime-info>
