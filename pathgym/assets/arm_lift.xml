<mujoco model="ArmLift">
  <include file="panda.xml"/>
  <worldbody>
    <camera name="view" pos="0.93 -0.86 0.5" xyaxes="0.88 0.47 0 -0.1 0.19 0.98" fovy="44"/>
    <camera name="agent" pos="0.9 -0.2 0.3" xyaxes="0.45 0.89 0 -0.4 0.2 0.89" fovy="42"/>
    <camera name="grader" pos="0.86 0 0.5" xyaxes="0 1 0 -0.81 0 0.58" fovy="35"/>
    <geom type="cylinder" fromto="0.865 0 0.507 0.895 0 0.549" size="0.018" rgba=".2 .22 .26 1"/>
    <geom name="mark" type="box" size="0.001 0.14 0.001" pos="0.39 0 0.1" rgba=".2 .65 .35 1"/>
    <!-- Each episode sets the size, mass and friction. This size bounds them all, as collision bounds are not redone. -->
    <body name="box">
      <freejoint/>
      <geom name="box" type="box" size="0.04 0.04 0.04" mass="0.12" contype="16" conaffinity="1"/>
    </body>
  </worldbody>
</mujoco>
