<?xml version="1.0" encoding="UTF-8"?>
<gating:Gating-ML xmlns:gating="http://www.isac-net.org/std/Gating-ML/v2.0/gating"
    xmlns:data-type="http://www.isac-net.org/std/Gating-ML/v2.0/datatypes">
  <gating:RectangleGate gating:id="Lymphocytes">
    <gating:dimension gating:compensation-ref="uncompensated" gating:min="200" gating:max="570">
      <data-type:fcs-dimension data-type:name="FSC-H"/>
    </gating:dimension>
  </gating:RectangleGate>
</gating:Gating-ML>
