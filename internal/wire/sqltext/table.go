package sqltext

// generation is how many of the entries that were last used a Table is sure to have.
// Drivers' caches of statements hold a few hundred.
const generation = 2048

// Table holds a connection's prepared statements or portals. It forgets those that have long
// been unused, since a client need never close them. The zero Table is empty.
type Table[K comparable, V any] struct{ recent, old map[K]*V }

// Get returns an entry, or nil.
func (t *Table[K, V]) Get(key K) *V {
	value := t.recent[key]
	if value == nil {
		if value = t.old[key]; value != nil {
			t.Put(key, value)
		}
	}
	return value
}

// Put adds or replaces an entry.
func (t *Table[K, V]) Put(key K, value *V) {
	if t.recent == nil || len(t.recent) >= generation {
		t.recent, t.old = map[K]*V{}, t.recent
	}
	t.recent[key] = value
}

// Delete removes an entry.
func (t *Table[K, V]) Delete(key K) {
	delete(t.recent, key)
	delete(t.old, key)
}
