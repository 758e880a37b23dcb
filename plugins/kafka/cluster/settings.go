package cluster

import (
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"github.com/starload/starload/plugins/tlsconfig"
	"github.com/starload/starload/sdk/settings"
)

// Settings say where a topic is. The source's and the sink's settings embed them.
type Settings struct {
	Brokers []string       `setting:"brokers,required" help:"one or more of the cluster's brokers, as host:port"`
	Topic   string         `setting:"topic,required" help:"the topic's name"`
	TLS     *tlsconfig.TLS `setting:"tls" help:"true, false, or the certificates to use; by default on with sasl, and otherwise off"`
	SASL    *SASL          `setting:"sasl" help:"how to log in"`
}

// SASL says how to log in.
type SASL struct {
	Mechanism string `setting:"mechanism,required" oneof:"PLAIN SCRAM-SHA-256 SCRAM-SHA-512" help:"as the brokers' listener has it"`
	User      string `setting:"user,required" help:"the user's name, or an API key"`
	Password  string `setting:"password,required,secret" help:"the password, or the API key's secret"`
}

var topicSyntax = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

// Validate implements the method that package settings describes.
func (s Settings) Validate() (problems []settings.Problem) {
	for i, list := range s.Brokers {
		for _, address := range addresses(list) {
			_, port, _ := net.SplitHostPort(address)
			if _, err := strconv.ParseUint(port, 10, 16); err != nil {
				problems = append(problems, settings.Problem{Path: []string{"brokers", strconv.Itoa(i)}, Message: "must be host:port, as in localhost:9092"})
			}
		}
	}
	if !topicSyntax.MatchString(s.Topic) {
		problems = append(problems, settings.Problem{Path: []string{"topic"}, Message: "must be one topic's name, of letters, digits, dots, hyphens and underscores"})
	}
	return problems
}

// addresses takes brokers as other Kafka tools do, so that one variable can hold several.
func addresses(lists ...string) []string {
	return strings.Split(strings.ReplaceAll(strings.Join(lists, ","), " ", ""), ",")
}

func (s *SASL) mechanism() (sasl.Mechanism, error) {
	switch {
	case s == nil:
		return nil, nil
	case s.Mechanism == "PLAIN":
		return plain.Mechanism{Username: s.User, Password: s.Password}, nil
	}
	algorithm := scram.SHA512
	if s.Mechanism == scram.SHA256.Name() {
		algorithm = scram.SHA256
	}
	mechanism, err := scram.Mechanism(algorithm, s.User, s.Password)
	if err != nil { // it quotes the password
		return nil, fmt.Errorf("sasl: the user or password has a character that %s does not allow", s.Mechanism)
	}
	return mechanism, nil
}
