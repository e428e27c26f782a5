<mujoco model="ArmShelf">
  <include file="panda.xml"/>
  <default>
    <default class="shelf"><geom type="box" contype="1" conaffinity="1" friction="0.4" priority="1" rgba=".62 .47 .33 1"/></default>
    <!-- A vase slides and falls, but does not turn: that spares the solver most of its work. -->
    <default class="vase">
      <joint type="slide"/>
      <geom type="capsule" fromto="0 0 0.018 0 0 0.072" size="0.018" contype="1" conaffinity="1" mass="0.08" friction="0.3"/>
    </default>
  </default>
  <worldbody>
    <camera name="view" pos="0.1 -0.95 0.6" xyaxes="0.95 -0.31 0 0.09 0.28 0.95" fovy="44"/>
    <camera name="agent" pos="0.2 -0.42 0.44" xyaxes="0.79 -0.61 0 0.29 0.38 0.88" fovy="45"/>
    <geom name="shelf" class="shelf" size="0.11 0.16 0.05" pos="0.63 0 0.05"/>
    <geom name="back" class="shelf" size="0.01 0.16 0.16" pos="0.75 0 0.16"/>
    <geom name="mat" type="cylinder" size="0.06 0.0005" pos="0.41 0 0" rgba=".2 .65 .35 1"/>
    <body name="box">
      <freejoint/>
      <geom name="box" type="box" size="0.022 0.022 0.035" mass="0.12" contype="16" conaffinity="1"/>
    </body>
    <body name="vases" childclass="vase">
      <body><joint axis="1 0 0"/><joint axis="0 1 0"/><joint axis="0 0 1"/><geom name="vase0"/></body>
      <body><joint axis="1 0 0"/><joint axis="0 1 0"/><joint axis="0 0 1"/><geom name="vase1"/></body>
      <body><joint axis="1 0 0"/><joint axis="0 1 0"/><joint axis="0 0 1"/><geom name="vase2"/></body>
    </body>
  </worldbody>
  <sensor>
    <contact subtree1="vases" subtree2="link0"/>
    <contact subtree1="vases" body2="box"/>
  </sensor>
</mujoco>
