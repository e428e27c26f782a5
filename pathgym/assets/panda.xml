<!-- A seven-joint arm with the Franka Panda's kinematics and limits, and a two-finger gripper, in primitive shapes.
     A scene includes it, and adds a body and a geom named "box" for the fingers to hold. -->
<mujoco>
  <include file="table.xml"/>
  <compiler angle="radian"/>
  <option timestep="0.01"/>
  <statistic extent="1.2" center="0.35 0 0.2"/>
  <default>
    <pair solref="0.02 1" solimp="0.95 0.99 0.001"/>
    <!-- The bits of contype: 1 the scene, 2 the lower arm, 4 the forearm, 8 the base, 16 the box. -->
    <default class="scenery"><geom contype="1" conaffinity="1"/></default>
    <default class="link">
      <joint armature="0.2"/>
      <geom type="capsule" condim="1" conaffinity="17" rgba=".95 .95 .97 1"/>
      <intvelocity kp="4000" kv="160" forcerange="-87 87" inheritrange="1"/>
      <default class="lower"><geom contype="2"/></default>
      <default class="wrist">
        <geom conaffinity="19"/>
        <intvelocity kp="1000" kv="40" forcerange="-12 12"/>
      </default>
      <default class="trim"><geom type="cylinder" conaffinity="0" mass="0" rgba=".2 .22 .26 1"/></default>
    </default>
    <default class="finger">
      <joint type="slide" range="0 0.04"/>
      <geom type="capsule" size="0.006" condim="1" conaffinity="7" mass="0.1" rgba=".2 .22 .26 1"/>
      <site type="box" size="0.03 0.03 0.05"/>
      <intvelocity kp="400" kv="12" actrange="-0.02 0.04"/>
      <default class="pad"><geom type="box" size="0.011 0.004 0.023" conaffinity="0" mass="0"/></default>
    </default>
  </default>
  <worldbody>
    <geom name="floor" class="scenery" type="plane" size="1 1 1" friction="0.5" priority="1" group="4"/>
    <body name="link0" childclass="link">
      <geom fromto="-0.03 0 0.03 0 0 0.1" size="0.085" contype="10" conaffinity="0"/>
      <body name="link1" pos="0 0 0.333" gravcomp="1">
        <joint name="joint1" range="-2.8973 2.8973"/>
        <geom class="lower" fromto="0 0 -0.19 0 0 0" size="0.06" mass="5"/>
        <body name="link2" euler="-1.5707963267949 0 0" gravcomp="1">
          <joint name="joint2" range="-1.7628 1.7628"/>
          <geom class="trim" size="0.062 0.075" mass="0.6"/>
          <body name="link3" pos="0 -0.316 0" euler="1.5707963267949 0 0" gravcomp="1">
            <joint name="joint3" range="-2.8973 2.8973"/>
            <geom class="lower" fromto="0 0 -0.3 0 0 -0.07" size="0.055" mass="2.4"/>
            <geom fromto="0 0 -0.07 0.0825 0 0" size="0.055" mass="0.8"/>
            <body name="link4" pos="0.0825 0 0" euler="1.5707963267949 0 0" gravcomp="1">
              <joint name="joint4" range="-3.0718 -0.0698"/>
              <geom class="trim" size="0.057 0.068"/>
              <geom fromto="0 0 0 -0.0825 0.09 0" size="0.055" mass="3.6"/>
              <body name="link5" pos="-0.0825 0.384 0" euler="-1.5707963267949 0 0" gravcomp="1">
                <joint name="joint5" range="-2.8973 2.8973"/>
                <geom fromto="0 0 -0.29 0 0 0" size="0.045" contype="4" conaffinity="25" mass="1.2"/>
                <body name="link6" euler="1.5707963267949 0 0" gravcomp="1">
                  <joint name="joint6" range="-0.0175 3.7525"/>
                  <geom class="trim" size="0.047 0.055"/>
                  <geom class="wrist" fromto="0 0 0 0.088 0 0" size="0.044" mass="1.7"/>
                  <body name="link7" pos="0.088 0 0" euler="1.5707963267949 0 0" gravcomp="1">
                    <joint name="joint7" range="-2.8973 2.8973"/>
                    <geom class="wrist" fromto="0 0 0 0 0 0.075" size="0.042" mass="0.7"/>
                    <site name="flange" pos="0 0 0.107"/>
                    <!-- The hand's origin is midway between the fingertips. -->
                    <body name="hand" pos="0 0 0.219" euler="0 0 -0.7853981633974" gravcomp="1">
                      <geom name="palm" fromto="0 -0.07 -0.076 0 0.07 -0.076" size="0.03" conaffinity="23" mass="0.7"/>
                      <body name="fingers" childclass="finger">
                        <!-- A pad meets the box alone, so that its sensor feels nothing else. -->
                        <body name="left" gravcomp="1">
                          <joint name="left" axis="0 1 0"/>
                          <geom fromto="0 0.007 -0.006 0 0.007 -0.05"/>
                          <body pos="0 0.004 -0.023"><geom name="left" class="pad"/><site name="left"/></body>
                        </body>
                        <body name="right" gravcomp="1">
                          <joint name="right" axis="0 -1 0"/>
                          <geom fromto="0 -0.007 -0.006 0 -0.007 -0.05"/>
                          <body pos="0 -0.004 -0.023"><geom name="right" class="pad"/><site name="right"/></body>
                        </body>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <contact>
    <pair name="left" geom1="left" geom2="box"/>
    <pair name="right" geom1="right" geom2="box"/>
  </contact>
  <actuator>
    <intvelocity joint="joint1" class="link"/>
    <intvelocity joint="joint2" class="link"/>
    <intvelocity joint="joint3" class="link"/>
    <intvelocity joint="joint4" class="link"/>
    <intvelocity joint="joint5" class="wrist"/>
    <intvelocity joint="joint6" class="wrist"/>
    <intvelocity joint="joint7" class="wrist"/>
    <intvelocity joint="left" class="finger"/>
    <intvelocity joint="right" class="finger"/>
  </actuator>
  <sensor>
    <touch site="left"/>
    <touch site="right"/>
    <contact subtree1="link0"/>
    <contact subtree1="link0" subtree2="link0"/>
    <contact subtree1="fingers"/>
    <contact subtree1="fingers" subtree2="link0"/>
    <contact subtree1="fingers" body2="world"/>
    <contact body1="box"/>
    <framelinvel objtype="xbody" objname="hand"/>
  </sensor>
</mujoco>
