<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/opflame/svg">
    <file>flame.css</file>
    <file>flame.js</file>
    <file>time-chart.css</file>
  </gresource>
</gresources>
