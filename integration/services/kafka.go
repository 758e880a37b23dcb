package services

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
	kafkago "github.com/segmentio/kafka-go"
)

// Kafka returns the shared broker's host and port. It creates a topic on first use, with four partitions.
func Kafka(t testing.TB) string {
	t.Helper()
	return kafka.address(t)
}

// OwnKafka starts a broker for one test, which may stop and start it.
func OwnKafka(t testing.TB) *Server {
	t.Helper()
	return kafka.throwaway(t)
}

// SecureKafka starts a broker for one test. Beside its plain listener it has one that speaks SSL and one that speaks
// SASL_SSL, which the given lines of server.properties set up.
func SecureKafka(t testing.TB, properties string) (plain, ssl, sasl string) {
	t.Helper()
	for _, address := range []*string{&ssl, &sasl} {
		*address = fmt.Sprint("127.0.0.1:", FreePort(t))
	}
	own := kafka
	own.create = func(s *Server) error { return createKafka(s, ",SSL://"+ssl+",SASL_SSL://"+sasl, properties) }
	return own.throwaway(t).Address, ssl, sasl
}

var kafka = service{
	name:     "kafka",
	variable: "STARLOAD_TEST_KAFKA",
	create:   func(s *Server) error { return createKafka(s, "", "") },
	start:    startKafka,
	stop:     stopKafka,
	running:  kafkaRuns,
}

const kafkaVersion = "4.4.0"

const kafkaProject = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>starload</groupId><artifactId>test-broker</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>` + kafkaVersion + `</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>`

// Consumer groups keep their default delays and timeouts, so that tests meet the broker that users have.
const kafkaProperties = `process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:%[1]d
controller.listener.names=CONTROLLER
listeners=CONTROLLER://127.0.0.1:%[1]d,PLAINTEXT://%[2]s%[3]s
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL
log.dirs=data
num.partitions=4
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
log.cleaner.backoff.ms=500
log.cleaner.dedupe.buffer.size=8388608
log.segment.delete.delay.ms=1000
%[4]s
`

// installKafka returns the folder of Kafka's jars, which Maven fetches if they are not there.
func installKafka(java string) (string, error) {
	state, err := stateDir()
	if err != nil {
		return "", err
	}
	jars := filepath.Join(state, "kafka-"+kafkaVersion)
	if _, err := os.Stat(jars); err == nil {
		return jars, nil
	}
	maven, err := software{program: "mvn", debian: "maven", conda: "maven"}.programs()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(state, 0o700); err != nil {
		return "", err
	}
	work, err := os.MkdirTemp(state, "maven-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	if err := os.WriteFile(filepath.Join(work, "pom.xml"), []byte(kafkaProject), 0o600); err != nil {
		return "", err
	}
	fmt.Fprintf(os.Stderr, "installing Kafka %s with Maven\n", kafkaVersion)
	cmd := exec.Command(filepath.Join(maven, "mvn"), "--batch-mode", "--quiet", "-DincludeScope=runtime", "-DoutputDirectory=jars",
		"org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies")
	cmd.Dir, cmd.Env = work, append(os.Environ(), "JAVA_HOME="+filepath.Dir(java))
	if err := finish(cmd); err != nil {
		return "", err
	}
	if err := os.Rename(filepath.Join(work, "jars"), jars); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	return jars, nil
}

func createKafka(s *Server, listeners, properties string) (err error) {
	if s.Programs, err = (software{program: "java", debian: "default-jre-headless", conda: "openjdk"}).programs(); err != nil {
		return err
	}
	jars, err := installKafka(s.Programs)
	if err != nil {
		return err
	}
	controller, err := freePort()
	if err != nil {
		return err
	}
	s.Address = fmt.Sprint("127.0.0.1:", s.Port)
	properties = fmt.Sprintf(kafkaProperties, controller, s.Address, listeners, properties)
	if err := errors.Join(
		os.Symlink(jars, filepath.Join(s.Dir, "jars")),
		os.WriteFile(filepath.Join(s.Dir, "server.properties"), []byte(properties), 0o600),
	); err != nil {
		return err
	}
	return finish(s.java("kafka.tools.StorageTool", "format", "--config=server.properties", "--cluster-id="+rand.Text()[:21]+"A"))
}

// java runs under the caller's account, which can reach the jars. Its options favour a quick start on few cores.
func (s *Server) java(args ...string) *exec.Cmd {
	options := []string{"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", "jars/*"}
	cmd := exec.Command(filepath.Join(s.Programs, "java"), append(options, args...)...)
	cmd.Dir = s.Dir
	return cmd
}

// startKafka hands the broker a lock on its pid file, which so tells whether that pid is still the broker's.
func startKafka(s *Server) error {
	log, err := os.OpenFile(filepath.Join(s.Dir, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	pid, err := os.Create(filepath.Join(s.Dir, "pid"))
	if err != nil {
		return err
	}
	cmd := s.java("kafka.Kafka", "server.properties")
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles, cmd.SysProcAttr = log, log, []*os.File{pid}, &syscall.SysProcAttr{Setsid: true}
	if err = syscall.Flock(int(pid.Fd()), syscall.LOCK_EX); err == nil {
		err = cmd.Start()
	}
	if err == nil {
		go func() { _ = cmd.Wait() }() // the log says why it ended
		_, err = fmt.Fprint(pid, cmd.Process.Pid)
	}
	if err = errors.Join(err, pid.Close()); err != nil {
		return err
	}
	if !eventually(func() bool { return !kafkaRuns(s) || kafkaAnswers(s) }) || !kafkaRuns(s) {
		text, _ := os.ReadFile(log.Name()) // it may be empty
		return fmt.Errorf("the broker, which needs Java 17 or later, did not start:\n%s", text)
	}
	return nil
}

func kafkaAnswers(s *Server) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	transport := &kafkago.Transport{}
	defer transport.CloseIdleConnections()
	cluster, err := (&kafkago.Client{Addr: kafkago.TCP(s.Address), Transport: transport}).Metadata(ctx, &kafkago.MetadataRequest{})
	return err == nil && len(cluster.Brokers) > 0
}

func kafkaRuns(s *Server) bool {
	lock := flock.New(filepath.Join(s.Dir, "pid"))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func stopKafka(s *Server) error {
	text, err := os.ReadFile(filepath.Join(s.Dir, "pid"))
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(string(text))
	if err != nil {
		return err
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if !kafkaRuns(s) || syscall.Kill(pid, signal) == nil && eventually(func() bool { return !kafkaRuns(s) }) {
			return nil
		}
	}
	return fmt.Errorf("the broker, process %d, does not stop", pid)
}
