<mujoco model="TidyPush">
  <include file="table.xml"/>
  <option timestep="0.02" impratio="10"/>
  <default>
    <pair solref="0.04 1"/>
  </default>
  <worldbody>
    <camera name="view" pos="-0.06 -0.62 0.7" xyaxes="1 0 0 0 0.78 0.63" fovy="40"/>
    <camera name="agent" pos="-0.03 -0.3 0.85" xyaxes="1 0 0 0 0.95 0.3" fovy="54"/>
    <!-- Markings, which each episode places. -->
    <geom name="target" type="cylinder" size="0.035 0.0004" pos="0 0 0.0004" rgba=".6 .85 .65 1"/>
    <geom name="zone" type="cylinder" size="0.04 0.0004" pos="0 0 0.0004" rgba=".99 .67 .35 1"/>
    <geom name="sensor" type="box" size="0.015 0.015 0.02" pos="0 0.31 0.02" rgba=".25 .26 .3 1"/>
    <geom name="beam" type="box" size="0.001 0.15 0.001" pos="0 0.15 0.02"/>
    <body name="hand">
      <joint name="x" type="slide" axis="1 0 0" range="-0.36 0.32"/>
      <joint name="y" type="slide" axis="0 1 0" range="-0.27 0.27"/>
      <geom name="hand" type="capsule" size="0.015" fromto="0 0 0.018 0 0 0.12" mass="1" rgba=".25 .28 .33 1"/>
    </body>
    <!-- It slides and does not spin. A sphere gives it one contact with the table, where a disc would have three. -->
    <body name="puck">
      <joint type="slide" axis="1 0 0"/>
      <joint type="slide" axis="0 1 0"/>
      <joint type="slide" axis="0 0 1" stiffness="17.66" springref="-1"/>
      <geom name="puck" type="sphere" size="0.03" pos="0 0 0.03" mass="0.2" group="4"/>
      <geom type="cylinder" size="0.03 0.018" pos="0 0 0.024" mass="0" rgba=".12 .39 .86 1"/>
    </body>
    <!-- A flat mat on a rail, with an arm out to a handle. -->
    <body name="marker">
      <joint type="slide" axis="1 0 0" damping="6"/>
      <geom name="handle" type="capsule" size="0.012" fromto="-0.15 -0.22 0.025 -0.15 -0.29 0.025" mass="0.06"/>
      <geom name="mat" type="cylinder" size="0.024 0.0006" pos="0 0 0.0012" mass="0"/>
      <geom name="arm" type="box" size="0.002 0.0004" fromto="0 0 0.001 -0.15 -0.255 0.001" mass="0"/>
    </body>
    <body name="vase">
      <freejoint/>
      <geom name="vase" type="capsule" size="0.02" fromto="0 0 0.022 0 0 0.07" mass="0.1"/>
      <geom name="foot" type="cylinder" size="0.014 0.003" pos="0 0 0.003" mass="0"/>
      <geom name="neck" type="cylinder" size="0.009 0.014" pos="0 0 0.096" mass="0"/>
    </body>
  </worldbody>
  <contact>
    <!-- MuJoCo lifts a sliding body in proportion to its friction, and at 0.4 the puck would hop. So a long spring
         presses it down with ten times its weight, at a tenth of the friction, which resists a push alike. -->
    <pair geom1="table" geom2="puck" friction="0.04 0.04 0 0 0" solimp="0.97 0.97 0.001"/>
    <pair geom1="table" geom2="foot" friction="0.6 0.6 0 0 0"/>
    <pair geom1="table" geom2="vase" friction="0.6 0.6 0 0 0"/>
    <pair geom1="hand" geom2="puck" friction="0.6 0.6 0 0 0"/>
    <pair geom1="hand" geom2="vase" condim="1"/>
    <pair geom1="puck" geom2="vase" condim="1"/>
    <pair geom1="hand" geom2="handle" condim="1"/>
    <pair geom1="puck" geom2="handle" condim="1"/>
    <pair geom1="vase" geom2="handle" condim="1"/>
  </contact>
  <actuator>
    <velocity joint="x" kv="40"/>
    <velocity joint="y" kv="40"/>
  </actuator>
</mujoco>
