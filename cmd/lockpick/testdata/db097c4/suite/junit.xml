<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="lockpick" tests="2" failures="0" errors="0" skipped="0" time="1.788">
    <testcase name="redis-blind-del" classname="lockpick.redis" time="1.788">
      <system-out>Two clients held the lock at once for 3.2ms, and 1 update was lost.&#xA;suite/redis-blind-del/report.html</system-out>
    </testcase>
    <testcase name="redis-gc-pause-fenced" classname="lockpick.redis" time="1.317">
      <system-out>The store rejected 1 write, and the data stayed correct.&#xA;suite/redis-gc-pause-fenced/report.html</system-out>
    </testcase>
  </testsuite>
</testsuites>
