<OME><Image><Pixels DimensionOrder="XYZCT" SizeC="2" SizeZ="3" SizeT="1" PhysicalSizeX="250" PhysicalSizeXUnit="nm"><Channel Name="a&amp;b"/><Channel Name="GFP"/></Pixels></Image></OME>
