# /etc/gridsig/hub.yaml. The unit's user must be able to read it, so keep secrets out.
brokerListen: 0.0.0.0:4222
# The name that sites dial.
advertise: hub.example.com
