// Command shop sells an item over HTTP. CHECKOUT picks one of the ways in checkout.go.
package main

import (
	"database/sql"
	"errors"
	"log"
	"net/http"
	"os"
	"time"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
)

func main() {
	db, dbErr := sql.Open(os.Getenv("DB_DRIVER"), os.Getenv("DATABASE_URL"))
	ttl, ttlErr := time.ParseDuration(os.Getenv("LOCK_TTL"))
	options, redisErr := redis.ParseURL(os.Getenv("REDIS_URL"))
	if err := errors.Join(dbErr, ttlErr, redisErr); err != nil {
		log.Fatal(err)
	}
	checkout, ok := checkouts[os.Getenv("CHECKOUT")]
	if !ok {
		log.Fatalf("there is no checkout %q", os.Getenv("CHECKOUT"))
	}
	s := &shop{db: db, redis: redis.NewClient(options), ttl: ttl}
	http.HandleFunc("POST /buy", func(w http.ResponseWriter, r *http.Request) {
		switch err := checkout(s, r.Context()); {
		case errors.Is(err, errSoldOut), errors.Is(err, errBusy):
			http.Error(w, err.Error(), http.StatusConflict)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
