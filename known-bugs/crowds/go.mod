module knownbugs/crowds

go 1.27.0
