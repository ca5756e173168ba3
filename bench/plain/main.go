// Plain checks a mutex history as one would with Porcupine alone: it decodes
// the file and hands over every operation. It exits with 0 if that is legal.
package main

import (
	"bufio"
	"encoding/json"
	"log"
	"os"

	"github.com/anishathalye/porcupine"
)

var mutex = porcupine.Model{
	Init: func() any { return false },
	Step: func(held, acquire, _ any) (bool, any) { return held != acquire, acquire },
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: plain FILE")
	}
	file, err := os.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var operations []porcupine.Operation
	called := map[int]int64{}
	for in := json.NewDecoder(bufio.NewReader(file)); in.More(); {
		var e struct {
			Time    int64  `json:"time"`
			Process int    `json:"process"`
			Type    string `json:"type"`
			F       string `json:"f"`
		}
		if err := in.Decode(&e); err != nil {
			log.Fatal(err)
		}
		if e.Type == "invoke" {
			called[e.Process] = e.Time
			continue
		}
		operations = append(operations, porcupine.Operation{ClientId: e.Process, Input: e.F == "acquire", Call: called[e.Process], Return: e.Time})
	}
	if !porcupine.CheckOperations(mutex, operations) {
		log.Fatal("not linearizable")
	}
}
