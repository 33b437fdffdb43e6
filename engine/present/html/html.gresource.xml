<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/opflame/html">
    <file>report.css</file>
  </gresource>
</gresources>
