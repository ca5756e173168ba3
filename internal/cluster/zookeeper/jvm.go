package zookeeper

import (
	"cmp"

	"github.com/lockpick/lockpick/internal/cluster"
)

// installation is where a package manager puts ZooKeeper.
type installation struct {
	marker    string // a pattern that matches if it is installed
	classPath string // if empty, every jar in the folder that matched
	java      string // the runtime that the package depends on
}

var installations = []installation{
	{
		marker:    "/usr/share/java/zookeeper.jar",
		classPath: "/usr/share/java/zookeeper.jar:/usr/share/java/slf4j-simple.jar",
		java:      "/usr/lib/jvm/default-java/bin/java",
	},
	homebrew("/opt/homebrew"), homebrew("/usr/local"), homebrew("/home/linuxbrew/.linuxbrew"),
	{marker: "/apache-zookeeper-*-bin/lib", java: "/opt/java/openjdk/bin/java"}, // the official image
}

func homebrew(prefix string) installation {
	return installation{marker: prefix + "/opt/zookeeper/libexec/lib", java: prefix + "/opt/openjdk/bin/java"}
}

type jvm struct{ java, classPath string }

func findJVM(site cluster.Site, candidates []installation) (jvm, error) {
	for _, in := range candidates {
		found, err := site.Look(cluster.Matches, in.marker)
		if err != nil {
			return jvm{}, err
		}
		if len(found) > 0 {
			java, err := site.FindProgram("default-jre-headless", "openjdk", in.java, "java")
			return jvm{java: java, classPath: cmp.Or(in.classPath, found[0]+"/*")}, err
		}
	}
	return jvm{}, site.NotInstalled("ZooKeeper", "zookeeper", "zookeeper")
}

// Files in a node's folder. Debian's jars log through slf4j-simple, and
// Homebrew's through Logback, which by default logs every request.
const (
	configFile  = "./zoo.cfg"
	logbackFile = "logback.xml"
	logback     = `<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%d %level %logger{0} - %msg%n</pattern></encoder>
  </appender>
  <root level="WARN"><appender-ref ref="out"/></root>
</configuration>
`
)

// command favours a quick start and little CPU over peak speed.
func (j jvm) command() []string {
	return []string{
		j.java, "-Xms32m", "-Xmx256m",
		"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-XX:+DisableAttachMechanism",
		"-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote",
		"-Djava.net.preferIPv4Stack=true",
		"-Djdk.net.hosts.file=/etc/hosts", // never waits for DNS
		"-Dlogback.configurationFile=" + logbackFile,
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-Dorg.slf4j.simpleLogger.log.org.apache.zookeeper.server.quorum.QuorumPeer=info",
		"-Dorg.slf4j.simpleLogger.showDateTime=true", // since the start, in milliseconds
		"-Dzookeeper.jmx.log4j.disable=true",
		"-Dzookeeper.fastleader.maxNotificationInterval=400",
		"-Dzookeeper.nio.numSelectorThreads=1",
		"-Dzookeeper.nio.numWorkerThreads=0", // no hand-over between threads
		"-Dzookeeper.commitProcessor.numWorkerThreads=0",
		"-cp", j.classPath, "org.apache.zookeeper.server.quorum.QuorumPeerMain", configFile,
	}
}
