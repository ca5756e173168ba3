package models

import (
	"math/bits"
	"time"

	"github.com/anishathalye/porcupine"
)

// Holders is the state of a lock that several may hold: a set of up to 64 holds, by their indexes.
type Holders uint64

// Hold is one stay in a lock. It began at some moment between Asked and Granted, and ended
// at some moment after Claimed.
type Hold struct {
	Owner                   int
	Shared                  bool
	Asked, Granted, Claimed time.Duration
}

// Turn is the beginning or the end of a hold.
type Turn struct {
	Hold   int
	Begins bool
}

// Semaphore is the model of a lock with so many permits. A reentrant one gives each owner only one.
func Semaphore(holds []Hold, permits int, reentrant bool) Model[Holders, Turn] {
	return lockModel(holds, func(in Holders) bool {
		if reentrant {
			return ownersIn(holds, in) <= permits
		}
		return bits.OnesCount64(uint64(in)) <= permits
	})
}

// ReadWrite is the model of a lock that any number of readers may hold, or one writer.
func ReadWrite(holds []Hold) Model[Holders, Turn] {
	return lockModel(holds, func(in Holders) bool {
		for i, h := range holds {
			if in&(1<<i) != 0 && !h.Shared {
				return false
			}
		}
		return true
	})
}

// lockModel lets a hold begin if the holders then have one owner, or are allowed together.
func lockModel(holds []Hold, together func(Holders) bool) Model[Holders, Turn] {
	return Model[Holders, Turn]{Step: func(in Holders, turn Turn) (Holders, bool) {
		hold := Holders(1) << turn.Hold
		if !turn.Begins {
			return in &^ hold, in&hold != 0
		}
		in |= hold
		return in, ownersIn(holds, in) == 1 || together(in)
	}}
}

func ownersIn(holds []Hold, in Holders) int {
	owners := map[int]bool{}
	for i, h := range holds {
		if in&(1<<i) != 0 {
			owners[h.Owner] = true
		}
	}
	return len(owners)
}

// Allows asks Porcupine whether a lock of the model could have given these holds. Its
// search is exponential, so it serves as the oracle of the checker, on short histories.
func Allows(model Model[Holders, Turn], holds []Hold) bool {
	var ops []porcupine.Operation
	for i, h := range holds {
		// An end that is put off can only stand in the way, so it is given no time to be.
		ops = append(ops,
			porcupine.Operation{Input: Turn{i, true}, Call: int64(h.Asked), Return: int64(h.Granted)},
			porcupine.Operation{Input: Turn{i, false}, Call: int64(h.Claimed), Return: int64(h.Claimed)})
	}
	return porcupine.CheckOperations(model.porcupine(0), ops)
}
