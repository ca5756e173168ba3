package scenarios

import (
	"github.com/lockpick/lockpick/checker/history"
)

const inMemory = "memory"

func storages() []string { return []string{inMemory} }

func (s *session) servers() []history.Server { return Describe(s.cluster) }
