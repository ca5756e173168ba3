package clock

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

const (
	// An entry point is overwritten with "jmp rel32". Nothing longer will do:
	// on some kernels each entry point is itself just such a jump.
	jumpOpcode = 0xe9
	jumpSize   = 5
	jumpReach  = 1<<31 - 1<<20 // less a margin for the vDSO's own size

	patchSize  = 2 * pageSize // the stub, then the clock's page
	userTop    = 1<<47 - pageSize
	syscallOps = "\x0f\x05"
)

// region is a line of /proc/PID/maps.
type region struct {
	start, end uint64
	line       string
}

// layout is what patching needs to know about a process's address space.
type layout struct {
	regions []region
	vdso    uint64                   // its address
	image   []byte                   // its content
	entries [len(entryPoints)]uint64 // the address of each entry point
	syscall uint64                   // the address of a syscall instruction
}

func readLayout(pid int) (*layout, error) {
	regions, err := readRegions(pid)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(regions, func(r region) bool { return strings.HasSuffix(r.line, " [vdso]") })
	if i < 0 {
		return nil, fmt.Errorf("%w: the process has no vDSO", ErrUnsupported)
	}
	l := &layout{regions: regions, vdso: regions[i].start, image: make([]byte, regions[i].end-regions[i].start)}
	mem, err := os.Open(fmt.Sprintf("/proc/%d/mem", pid))
	if err != nil {
		return nil, err
	}
	defer func() { _ = mem.Close() }()
	if _, err := mem.ReadAt(l.image, int64(l.vdso)); err != nil {
		return nil, err
	}
	if err := l.findCode(); err != nil {
		return nil, fmt.Errorf("%w: its vDSO: %w", ErrUnsupported, err)
	}
	return l, nil
}

func readRegions(pid int) ([]region, error) {
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	if err != nil {
		return nil, err
	}
	var regions []region
	for line := range strings.Lines(string(maps)) {
		r := region{line: strings.TrimSpace(line)}
		if _, err := fmt.Sscanf(line, "%x-%x", &r.start, &r.end); err != nil {
			return nil, fmt.Errorf("parse memory map %q: %w", r.line, err)
		}
		regions = append(regions, r)
	}
	return regions, nil
}

func (l *layout) findCode() error {
	file, err := elf.NewFile(bytes.NewReader(l.image))
	if err != nil {
		return err
	}
	if file.Class != elf.ELFCLASS64 {
		return fmt.Errorf("it is %v", file.Class)
	}
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return err
	}
	for i, entry := range entryPoints {
		at := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == entry.symbol })
		if at < 0 || symbols[at].Size < jumpSize || symbols[at].Value+jumpSize > uint64(len(l.image)) {
			return fmt.Errorf("no usable %s", entry.symbol)
		}
		l.entries[i] = l.vdso + symbols[at].Value
	}
	// Every vDSO has one, for the clocks that it cannot read itself.
	at := bytes.Index(l.image, []byte(syscallOps))
	if at < 0 {
		return errors.New("no syscall instruction")
	}
	l.syscall = l.vdso + uint64(at)
	return nil
}

// followed returns the mapping of the clock that the process is attached to.
func (l *layout) followed() (region, bool) {
	last := len(entryPoints) - 1
	code := l.image[l.entries[last]-l.vdso:]
	target := l.entries[last] + jumpSize + uint64(int32(binary.LittleEndian.Uint32(code[1:])))
	// The kernel's own jumps stay inside the vDSO.
	if code[0] != jumpOpcode || target-l.vdso < uint64(len(l.image)) {
		return region{}, false
	}
	page := target - entryPoints[last].offset + pageSize
	i := slices.IndexFunc(l.regions, func(r region) bool { return r.start == page })
	if i < 0 {
		return region{}, false
	}
	return l.regions[i], true
}

// freeSpace finds room for the patch as near to the vDSO as possible. It takes
// the bottom of a gap, since a stack may grow down into the top.
func (l *layout) freeSpace() (uint64, error) {
	best, nearest := uint64(0), uint64(jumpReach)
	for i, r := range l.regions {
		limit := uint64(userTop)
		if i+1 < len(l.regions) {
			limit = min(limit, l.regions[i+1].start)
		}
		distance := max(r.end, l.vdso) - min(r.end, l.vdso)
		if r.end+patchSize <= limit && distance < nearest {
			best, nearest = r.end, distance
		}
	}
	if best == 0 {
		return 0, fmt.Errorf("%w: no free memory within a jump of the vDSO", ErrUnsupported)
	}
	return best, nil
}

// splitsJump reports whether a thread at pc would resume in the middle of a
// jump written over an entry point.
func (l *layout) splitsJump(pc uint64) bool {
	return slices.ContainsFunc(l.entries[:], func(entry uint64) bool { return entry < pc && pc < entry+jumpSize })
}

func jump(from, to uint64) []byte {
	return binary.LittleEndian.AppendUint32([]byte{jumpOpcode}, uint32(to-from-jumpSize))
}
