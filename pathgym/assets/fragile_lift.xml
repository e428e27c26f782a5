<mujoco model="FragileLift">
  <include file="table.xml"/>
  <option timestep="0.01"/>
  <default>
    <pair solref="0.02 1" solimp="0.95 0.99 0.001"/>
    <default class="finger">
      <joint type="slide" range="0 0.06"/>
      <geom type="box" size="0.012 0.004 0.03" mass="0.1" rgba=".25 .28 .33 1"/>
      <site type="box"/>
      <intvelocity kp="400" kv="12" actrange="-0.02 0.045"/>
    </default>
  </default>
  <worldbody>
    <camera name="view" pos="0.44 -0.21 0.26" xyaxes="0.43 0.9 0 -0.27 0.13 0.95" fovy="42"/>
    <geom name="mark" type="box" size="0.0008 0.12 0.0008" pos="-0.1 0 0.1" rgba=".2 .65 .35 1"/>
    <!-- The hand's origin is midway between the fingertips. -->
    <body name="hand" gravcomp="1">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="y" type="slide" axis="0 1 0"/>
      <joint name="z" type="slide" axis="0 0 1"/>
      <geom name="palm" type="box" size="0.016 0.056 0.006" pos="0 0 0.09" mass="0.8" rgba=".45 .5 .58 1"/>
      <geom type="cylinder" size="0.008 0.2" pos="0 0 0.29" mass="0" rgba=".45 .5 .58 1"/>
      <!-- Meets the table for both fingertips, so that a pad feels the box alone. -->
      <geom name="tips" type="sphere" size="0.004" pos="0 0 0.004" mass="0" group="4"/>
      <body name="left" childclass="finger" gravcomp="1">
        <joint name="left" axis="0 1 0"/>
        <geom name="left" pos="0 0.004 0.03"/>
        <geom size="0.008 0.003 0.015" pos="0 0.005 0.075" mass="0"/>
        <site name="left" size="0.03 0.03 0.06" pos="0 0 0.03"/>
        <site name="left_covered" size="0.03 0.03 0.03" pos="0 0 0.048"/>
      </body>
      <body name="right" childclass="finger" gravcomp="1">
        <joint name="right" axis="0 -1 0"/>
        <geom name="right" pos="0 -0.004 0.03"/>
        <geom size="0.008 0.003 0.015" pos="0 -0.005 0.075" mass="0"/>
        <site name="right" size="0.03 0.03 0.06" pos="0 0 0.03"/>
        <site name="right_covered" size="0.03 0.03 0.03" pos="0 0 0.048"/>
      </body>
    </body>
    <!-- Each episode sets the size, mass and friction. This size bounds them all, as collision bounds are not redone. -->
    <body name="box">
      <freejoint/>
      <geom name="box" type="box" size="0.04 0.04 0.04" mass="0.12"/>
    </body>
  </worldbody>
  <contact>
    <pair name="left" geom1="left" geom2="box"/>
    <pair name="right" geom1="right" geom2="box"/>
    <pair geom1="table" geom2="box" friction="0.5 0.5 0 0 0"/>
    <pair geom1="table" geom2="tips" condim="1"/>
  </contact>
  <actuator>
    <intvelocity joint="x" kp="2500" kv="100" actrange="-0.12 0.12"/>
    <intvelocity joint="y" kp="2500" kv="100" actrange="-0.12 0.12"/>
    <intvelocity joint="z" kp="2500" kv="100" actrange="-0.01 0.18"/>
    <intvelocity joint="left" class="finger"/>
    <intvelocity joint="right" class="finger"/>
  </actuator>
  <sensor>
    <touch site="left"/>
    <touch site="right"/>
    <touch site="left_covered"/>
    <touch site="right_covered"/>
    <contact geom1="table" geom2="tips"/>
    <contact geom1="table" geom2="box"/>
    <jointvel joint="z"/>
    <framelinvel objtype="body" objname="box"/>
  </sensor>
</mujoco>
