<?xml version="1.0"?>
<platform version="4.1">
  <zone id="switch" routing="Cluster">
    <host id="n0" speed="1Gf"/>
    <host id="n1" speed="1Gf"/>
    <host id="n2" speed="1Gf"/>
    <host id="n3" speed="1Gf"/>
    <link id="l0" bandwidth="100Gbps" latency="150ns" sharing_policy="SPLITDUPLEX"/>
    <link id="l1" bandwidth="100Gbps" latency="150ns" sharing_policy="SPLITDUPLEX"/>
    <link id="l2" bandwidth="100Gbps" latency="150ns" sharing_policy="SPLITDUPLEX"/>
    <link id="l3" bandwidth="100Gbps" latency="150ns" sharing_policy="SPLITDUPLEX"/>
    <host_link id="n0" up="l0_UP" down="l0_DOWN"/>
    <host_link id="n1" up="l1_UP" down="l1_DOWN"/>
    <host_link id="n2" up="l2_UP" down="l2_DOWN"/>
    <host_link id="n3" up="l3_UP" down="l3_DOWN"/>
  </zone>
</platform>
