package main

import (
	"context"
	"fmt"
)

// runLate gives customers one more version each, in the midst of the loaded sales.
func runLate(ctx context.Context, a *arena) error {
	r, changes := newRetail(a.bench), a.scaled(10_000)
	customer, loaded := r.dimensions[0], r.salesLoaded()
	late := csvFile("customer-late.csv", customer.file().header, changes, func(line []byte, i int) []byte {
		random := diceFor(seedLate, i)
		return customer.appendChange(line, i*(customer.members/changes), 1000, random.roll(year)|1)
	})

	enter := func(label string, p program, answer string) contender {
		return contender{&step{name: "late-" + label, from: loaded, files: []file{late}, program: p}, label, answer, r.sales}
	}
	return a.hold(ctx, contest{cell: "late", peers: []string{"sql"}, title: fmt.Sprintf("late: %s changes against %s facts", count(changes), count(r.sales)), contenders: []contender{
		enter("starload", starload(starPipeline), starAnswer),
		enter("sql", handWritten("late/stage.*.sql", "late/apply.sql"), starAnswer),
		enter("one-pass", handWritten("late/pass.sql"), "late/pass.sql"),
	}})
}

// runGrowth loads a history and then one ten times as wide, and the same for depth.
func runGrowth(ctx context.Context, a *arena) error {
	growth := func(name, title string, size int, history func(size int) file) contest {
		c := contest{title: fmt.Sprintf("growth: "+title+", and ten times as many", count(size))}
		for _, times := range []int{1, 10} {
			label, changes := fmt.Sprintf("%s-%dx", name, times), history(times*size)
			st := &step{name: "growth-" + label, files: []file{changes}, program: starload("growth/pipeline.yaml")}
			c.contenders = append(c.contenders, contender{st, label, "growth/answer.sql", changes.rows})
		}
		return c
	}
	return a.hold(ctx,
		growth("members", "%s members with two versions", a.scaled(100_000), func(members int) file { return shuffledHistory(members, 2) }),
		growth("versions", "%s versions of one member", a.scaled(10_000), func(versions int) file { return shuffledHistory(1, versions) }),
	)
}

// shuffledHistory holds changes of customers, in no order of time.
func shuffledHistory(members, versions int) file {
	const stride = 2_654_435_761 // a prime, so every row has its turn
	customer := dimension{"customer", "CUS-", 16, members, versions}
	history := customer.file()
	history.row = func(line []byte, i int) []byte {
		i = i * stride % (members * versions)
		member, version := i%members, i/members
		return customer.appendChange(line, member, version, 60*version)
	}
	return history
}
