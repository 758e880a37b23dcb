package naturalkey

// Distinct adds IDs to the index. It returns each one's number, and the places of those that are new.
func (x *Index) Distinct(ids []ID) (numbers, firsts []int32) {
	x.Reserve(x.Len() + len(ids))
	numbers, firsts = make([]int32, len(ids)), make([]int32, 0, len(ids))
	for i, id := range ids {
		n, isNew := x.Add(id)
		if numbers[i] = int32(n); isNew {
			firsts = append(firsts, int32(i))
		}
	}
	return numbers, firsts
}

// At returns the ID that has a number.
func (x *Index) At(n int) ID { return x.ids[n] }

// Clear empties the index, and keeps its room.
func (x *Index) Clear() {
	x.ids = x.ids[:0]
	clear(x.slots)
}

// Firsts returns the place where each distinct ID first comes.
func Firsts(ids []ID) []int32 {
	_, firsts := new(Index).Distinct(ids)
	return firsts
}

// Group sorts places by the numbers that are there, which are below count, and otherwise leaves them in order.
// The places of n are order[starts[n]:starts[n+1]].
func Group(numbers []int32, count int) (order, starts []int32) {
	starts = make([]int32, count+2)
	for _, n := range numbers {
		starts[n+2]++
	}
	for n := range count {
		starts[n+2] += starts[n+1]
	}
	order = make([]int32, len(numbers))
	for place, n := range numbers {
		order[starts[n+1]] = int32(place)
		starts[n+1]++
	}
	return order, starts[:count+1]
}
