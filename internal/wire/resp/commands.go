package resp

import "strings"

// traits is what is known of a command.
type traits struct {
	errors     errorSet
	routine    bool
	subcommand bool // Its first argument says what it does.
	announces  bool // Its reply may have servers' addresses.
	secrecy    secrecy
	optionsAt  int // the index of the first argument that may be an option, if options matter to a lock
}

// commands follows the flags that Redis gives in reply to COMMAND. One that is not listed is given no errors.
var commands = func() map[string]traits {
	all := map[string]traits{}
	set := func(names string, change func(*traits)) {
		for name := range strings.FieldsSeq(names) {
			t := all[name]
			change(&t)
			all[name] = t
		}
	}
	for errors, names := range commandsByErrors {
		set(names, func(t *traits) { t.errors = errors })
	}
	set("AUTH HELLO PING ECHO SELECT CLIENT COMMAND QUIT RESET READONLY READWRITE CLUSTER INFO ROLE SENTINEL",
		func(t *traits) { t.routine = true })
	set("ACL CLIENT CLUSTER COMMAND CONFIG DEBUG FUNCTION MEMORY OBJECT PUBSUB SCRIPT SENTINEL SLOWLOG XGROUP XINFO",
		func(t *traits) { t.subcommand = true })
	set("SENTINEL ROLE INFO CLUSTER", func(t *traits) { t.announces = true })
	set("AUTH HELLO MIGRATE CONFIG SENTINEL", func(t *traits) { t.secrecy = namedSecrets })
	set("ACL SLOWLOG", func(t *traits) { t.secrecy = allSecret })
	set("GETEX DELEX ZADD", func(t *traits) { t.optionsAt = 2 })
	set("SET EXPIRE PEXPIRE EXPIREAT PEXPIREAT", func(t *traits) { t.optionsAt = 3 })
	return all
}()

var commandsByErrors = map[errorSet]string{
	// These may take more memory.
	ofWrite | outOfMemory: `APPEND BITFIELD BITOP BLMOVE BRPOPLPUSH COPY DECR DECRBY GEOADD GEORADIUS
		GEORADIUSBYMEMBER GEOSEARCHSTORE GETSET HINCRBY HINCRBYFLOAT HMSET HSET HSETEX HSETNX INCR INCRBY
		INCRBYFLOAT LINSERT LMOVE LPUSH LPUSHX LSET MSET MSETEX MSETNX PFADD PFMERGE PSETEX RESTORE RPOPLPUSH
		RPUSH RPUSHX SADD SDIFFSTORE SET SETBIT SETEX SETNX SETRANGE SINTERSTORE SORT SUNIONSTORE XADD XSETID
		ZADD ZDIFFSTORE ZINCRBY ZINTERSTORE ZRANGESTORE ZUNIONSTORE`,
	ofWrite: `BLMPOP BLPOP BRPOP BZMPOP BZPOPMAX BZPOPMIN DEL DELEX EXPIRE EXPIREAT FLUSHALL FLUSHDB GETDEL
		GETEX HDEL HEXPIRE HEXPIREAT HGETDEL HGETEX HPERSIST HPEXPIRE HPEXPIREAT LMPOP LPOP LREM LTRIM MIGRATE
		MOVE PERSIST PEXPIRE PEXPIREAT RENAME RENAMENX RPOP SMOVE SPOP SREM SWAPDB UNLINK XACK XAUTOCLAIM XCLAIM
		XDEL XREADGROUP XTRIM ZMPOP ZPOPMAX ZPOPMIN ZREM ZREMRANGEBYLEX ZREMRANGEBYRANK ZREMRANGEBYSCORE`,
	loading | busy | masterDown: `BITCOUNT BITFIELD_RO BITPOS DBSIZE DUMP EXISTS EXPIRETIME GEODIST GEOHASH
		GEOPOS GEOSEARCH GET GETBIT GETRANGE HEXISTS HGET HGETALL HKEYS HLEN HMGET HPTTL HRANDFIELD HSCAN
		HSTRLEN HTTL HVALS KEYS LCS LINDEX LLEN LPOS LRANGE MGET PEXPIRETIME PFCOUNT PTTL RANDOMKEY SCAN SCARD
		SDIFF SINTER SINTERCARD SISMEMBER SMEMBERS SMISMEMBER SORT_RO SRANDMEMBER SSCAN STRLEN SUNION TOUCH
		TTL TYPE WAIT WAITAOF XLEN XPENDING XRANGE XREAD XREVRANGE ZCARD ZCOUNT ZDIFF ZINTER ZINTERCARD
		ZLEXCOUNT ZMSCORE ZRANDMEMBER ZRANGE ZRANGEBYLEX ZRANGEBYSCORE ZRANK ZREVRANGE ZREVRANGEBYLEX
		ZREVRANGEBYSCORE ZREVRANK ZSCAN ZSCORE ZUNION`,
	loading | busy:            "EVAL EVAL_RO FCALL FCALL_RO",
	loading | busy | noScript: "EVALSHA EVALSHA_RO",
	busy:                      "EXEC TIME PUBLISH SPUBLISH SUBSCRIBE PSUBSCRIBE SSUBSCRIBE",
}

// options are those that change what a write means, each with the number of its operands.
var options = map[string]int{
	"NX": 0, "XX": 0, "GT": 0, "LT": 0, "CH": 0, "INCR": 0, "GET": 0, "KEEPTTL": 0, "PERSIST": 0,
	"EX": 1, "PX": 1, "EXAT": 1, "PXAT": 1, "IFEQ": 1, "IFNE": 1, "IFDEQ": 1, "IFDNE": 1,
}
