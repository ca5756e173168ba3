package main

// flaw names the one slip that the program's second argument puts into a sound lock.
type flaw string

const (
	// Release removes the oldest holder, and not its own. Breaks owner-release.
	popsOldest flaw = "pops-oldest"

	// An extend adds its holder without looking whether it is still there, or there is room. Breaks exclusion.
	extendRejoins flaw = "extend-rejoins"

	// The key's own TTL is set only by the holder that makes it, so all permits end with the first. Breaks exclusion.
	expiresWithFirst flaw = "expires-with-first"

	// A reader looks for a writer in one request, and joins in the next. Breaks exclusion.
	readerLooksFirst flaw = "reader-looks-first"

	// A reader's extend moves its own expiry, but not the TTL of the key that holds it. Breaks exclusion.
	readerExtendsLittle flaw = "reader-extends-little"

	// Readers have no expiry but that of the key, which each of them starts anew. Breaks recovery.
	readersNeverExpire flaw = "readers-never-expire"
)

// flaws lists those of each kind of lock. With none, it is sound.
var flaws = map[string][]flaw{
	"semaphore": {"", popsOldest, extendRejoins, expiresWithFirst},
	"rwlock":    {"", readerLooksFirst, readerExtendsLittle, readersNeverExpire},
}
