package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
)

// The workloads here compare the key maps. Their stars are narrow, so that lookups are as much of the work as they can be.

const oneDimension, twoDimensions = "keys/one.yaml", "keys/two.yaml"

var cardAndDevice = []string{"card", "device"}

// appendMember appends a member's natural key, of 20 bytes, and its number.
func appendMember(line []byte, name string, member int) []byte {
	line = dimension{prefix: name[:3] + "-", digits: 16}.appendKey(line, member)
	return strconv.AppendInt(append(line, ','), int64(member), 10)
}

func membersFile(name string, members int) file {
	return csvFile(name+".csv", name+"_id,"+name+"_no", members, func(line []byte, i int) []byte { return appendMember(line, name, i) })
}

// paymentsFile holds facts that name, in each dimension, the member that pick chooses.
func paymentsFile(rows int, dimensions []string, pick func(random *dice, row int) int) file {
	header := "paid_at,amount"
	for _, name := range dimensions {
		header += "," + name + "_id," + name + "_no"
	}
	return csvFile("payments.csv", header, rows, func(line []byte, i int) []byte {
		random := diceFor(seedSale, i)
		line = strconv.AppendInt(append(appendTime(line, random.roll(year)), ','), int64(random.roll(1000)), 10)
		for _, name := range dimensions {
			line = appendMember(append(line, ','), name, pick(&random, i))
		}
		return line
	})

}

func evenly(members int) func(*dice, int) int {
	return func(random *dice, _ int) int { return random.roll(members) }
}

// skewed follows Zipf's law: the nth member is n times rarer than the first.
func skewed(members int) func(*dice, int) int {
	return func(random *dice, _ int) int {
		return int(math.Pow(float64(members), float64(random.next()>>11)/(1<<53))) - 1
	}
}

// set returns the flags that give settings to each of some dimensions.
func set(dimensions []string, settings ...string) (flags []string) {
	for _, name := range dimensions {
		for _, setting := range settings {
			flags = append(flags, "--set", "dimensions."+name+"."+setting)
		}
	}
	return flags
}

// runDisk loads two large dimensions through disk, and then facts.
func runDisk(ctx context.Context, a *arena) error {
	members := a.scaled(30_000_000)
	files, only := []file{membersFile("card", members), membersFile("device", members)}, []string{"--only", "card", "--only", "device"}
	loaded := &step{name: "disk-dimensions", files: files, program: starload(twoDimensions, only...), reused: true}
	// Under another name the files are read again, and compared with the members that are there.
	files = []file{files[0], files[1]}
	for i := range files {
		files[i].name = "again-" + files[i].name
	}
	again := append(set(cardAndDevice, "mode=snapshot"), only...)
	for _, name := range cardAndDevice {
		again = append(again, set([]string{name}, "source.path=data/again-"+name+".csv")...)
	}
	dimensions := contest{title: fmt.Sprintf("disk: two dimensions of %s members", count(members)), once: true, contenders: []contender{
		{loaded, "load", "keys/members.sql", 2 * members},
		{&step{name: "disk-snapshot", from: loaded, files: files, program: starload(twoDimensions, again...)}, "snapshot", "keys/members.sql", 2 * members},
	}}
	facts := contest{title: fmt.Sprintf("disk: %s facts, spread evenly over them", count(members))}
	for _, plugin := range []string{"memory", "disk"} {
		st := &step{
			name: "disk-" + plugin, from: loaded, files: []file{paymentsFile(members, cardAndDevice, evenly(members))},
			program: starload(twoDimensions, set(cardAndDevice, "key_map.plugin="+plugin)...),
		}
		facts.contenders = append(facts.contenders, contender{st, plugin, "keys/two.sql", members})
	}
	return a.hold(ctx, dimensions, facts)
}

// cards is a dimension whose map is in Redis.
type cards struct {
	members int
	loaded  *step
}

func (c cards) entry(label string, rows int, p program) contender {
	payments := paymentsFile(rows, cardAndDevice[:1], skewed(c.members))
	return contender{&step{name: "cards-" + label, from: c.loaded, files: []file{payments}, program: p}, label, "keys/one.sql", rows}
}

func withRedis(flags ...string) program {
	return knowingRedis(starload(oneDimension, append([]string{"--set", "redis.url=${BENCH_REDIS}"}, flags...)...))
}

func knowingRedis(p program) program {
	return withVariable("BENCH_REDIS=" + os.Getenv("STARLOAD_TEST_REDIS"))(p)
}

// shareCards runs a worker, untimed, since Redis may have restarted after the dimension was prepared.
func shareCards(ctx context.Context, a *arena) (cards, error) {
	if os.Getenv("STARLOAD_TEST_REDIS") == "" {
		return cards{}, errors.New("set STARLOAD_TEST_REDIS, or use `go tool task bench`")
	}
	c := cards{members: a.scaled(10_000_000)}
	c.loaded = &step{name: "cards", files: []file{membersFile("card", c.members)}, program: starload(oneDimension, "--only", "card")}
	s, command, err := a.setUp(ctx, c.entry("shared", 1, withRedis()).step, "run")
	if err == nil {
		_, err = output(s.command(ctx, command))
	}
	return c, err
}

func runRedis(ctx context.Context, a *arena) error {
	c, err := shareCards(ctx, a)
	if err != nil {
		return err
	}
	rows, cached := 3*c.members, set(cardAndDevice[:1], "key_map.plugin=redis", fmt.Sprint("key_map.cache=", max(c.members/10, 1)))
	return a.hold(ctx, contest{
		title:      fmt.Sprintf("redis: %s skewed facts over %s members, a tenth of them cached", count(rows), count(c.members)),
		contenders: []contender{c.entry("memory", rows, withRedis()), c.entry("redis", rows, withRedis(cached...))},
	})
}

func runReady(ctx context.Context, a *arena) error {
	c, err := shareCards(ctx, a)
	if err != nil {
		return err
	}
	rows := a.scaled(200_000) // for a few facts, the warehouse would be asked only for their members
	return a.hold(ctx, contest{
		title:      fmt.Sprintf("ready: a new worker pins %s members, and loads %s facts", count(c.members), count(rows)),
		contenders: []contender{c.entry("from-redis", rows, withRedis()), c.entry("from-warehouse", rows, starload(oneDimension))},
	})
}

func runPlaceholders(ctx context.Context, a *arena) error {
	rows := a.scaled(1_000_000)
	files := []file{membersFile("card", 1), paymentsFile(rows, cardAndDevice[:1], func(_ *dice, row int) int { return row + 1 })}
	st := &step{name: "placeholders", files: files, program: starload(oneDimension)}
	return a.hold(ctx, contest{
		title:      fmt.Sprintf("placeholders: %s facts, each of an unknown member", count(rows)),
		contenders: []contender{{st, "starload", "keys/placeholders.sql", rows}},
	})
}
