<!-- What the manipulation scenes share. Only the listed pairs of geoms collide, which spares the broad phase. -->
<mujoco>
  <!-- Elliptic cones make friction the same in every direction; the high impratio keeps a held object from creeping. -->
  <option integrator="implicitfast" cone="elliptic" impratio="20" tolerance="1e-6" jacobian="dense">
    <flag island="disable"/>
  </option>
  <size memory="256K"/>
  <default>
    <geom contype="0" conaffinity="0"/>
    <site group="4"/>
  </default>
  <visual>
    <global offwidth="400" offheight="300"/>
    <quality shadowsize="1024" offsamples="4" numslices="20" numstacks="8"/>
    <map shadowclip="0.65"/>
    <headlight ambient=".45 .45 .45" diffuse=".25 .25 .25" specular="0 0 0"/>
  </visual>
  <statistic extent="0.6" center="0 0 0.05"/>
  <asset>
    <texture type="skybox" builtin="flat" rgb1=".8 .84 .88" rgb2=".8 .84 .88" width="8" height="8"/>
  </asset>
  <worldbody>
    <light directional="true" pos="0 0 1" dir="0 0 -1" diffuse=".4 .4 .4" specular="0 0 0"/>
    <geom name="table" type="plane" size="1 1 0.25" rgba=".93 .91 .86 1"/>
  </worldbody>
</mujoco>
