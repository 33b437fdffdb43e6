<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/opflame/Opflame/icons/scalable/apps">
    <file>org.opflame.Opflame.svg</file>
    <file>org.opflame.Opflame-symbolic.svg</file>
  </gresource>
  <gresource prefix="/org/opflame/Opflame/icons/scalable/actions">
    <file>opflame-filter-symbolic.svg</file>
    <file>opflame-pin-symbolic.svg</file>
    <file>opflame-sidebar-symbolic.svg</file>
  </gresource>
</gresources>
