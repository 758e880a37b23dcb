// Tripsource is a source plugin that reads data/trips.csv with the standard library, and hands over a row at a time.
// With an argument it only reads the file.
package main

import (
	"bufio"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"log"
	"os"

	"github.com/starload/starload/sdk"
)

type trip struct{ TripNo, StartedAt, Km, Fare, Seats, Paid, Note, Agent, RiderID, DriverID, VehicleID, ZoneID string }

func main() {
	if len(os.Args) > 1 {
		if err := read(func(*trip) error { return nil }); err != nil {
			log.Fatal(err)
		}
		return
	}
	sdk.Serve(sdk.NewSource("trips", "Reads the trips.", func(context.Context, sdk.Env, struct{}) (sdk.Source, error) {
		return sdk.RowSource(func(ctx context.Context, _ sdk.Request, rows *sdk.RowWriter) error {
			return read(func(t *trip) error { return rows.Write(ctx, t) })
		}), nil
	}))
}

func read(take func(*trip) error) error {
	file, err := os.Open("data/trips.csv")
	if err != nil {
		return err
	}
	defer file.Close()
	lines := csv.NewReader(bufio.NewReaderSize(file, 1<<16))
	lines.ReuseRecord = true
	_, err = lines.Read() // the header
	for err == nil {
		var f []string
		if f, err = lines.Read(); err == nil {
			err = take(&trip{f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7], f[8], f[9], f[10], f[11]})
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
