package validkeys

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"preheat/internal/mysqlconn"
	"preheat/pipeline"
)

var errNotReplicating = errors.New("MySQL is a replica whose replication has stopped, so it may lack any number of keys; " +
	"start it, or run RESET REPLICA ALL if the server is now the primary")

// accessDenied is the server's error for a missing global privilege.
const accessDenied = 1227

// visibleUntil is the server's time, set back by its replication lag and by the age of its oldest uncommitted write.
func (s *Scanner) visibleUntil(ctx context.Context, session *mysqlconn.Session) (time.Time, error) {
	var (
		microseconds int64
		readOnly     bool
	)
	err := session.QueryRowContext(ctx, "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)), @@read_only NOT IN ('0', 'OFF')").
		Scan(&microseconds, &readOnly)
	if err != nil {
		return time.Time{}, s.pool.Explain(err)
	}
	behind, err := replicationLag(ctx, session)
	switch denied := mysqlconn.Code(err) == accessDenied; {
	case denied && readOnly:
		return time.Time{}, pipeline.Usagef("MySQL at %s is read-only, as a replica is, and a Bloom filter needs to know its lag; "+
			"grant REPLICATION CLIENT (on MariaDB, REPLICA MONITOR) to the user in mysql.dsn", s.pool.Source)
	case errors.Is(err, errNotReplicating):
		return time.Time{}, err
	case err != nil && !denied:
		return time.Time{}, s.pool.Explain(err)
	}
	open, err := oldestOpenWrite(ctx, session)
	if mysqlconn.Code(err) == accessDenied {
		s.Log.Info("open transactions are hidden without the PROCESS privilege; bloom.max_lag alone allows for them", "max_lag", s.section.MaxLag.Std())
	} else if err != nil {
		return time.Time{}, s.pool.Explain(err)
	}
	return time.UnixMicro(microseconds).Add(-behind - open), nil
}

// replicationLag is that of the slowest channel, and 0 on a primary.
func replicationLag(ctx context.Context, session *mysqlconn.Session) (lag time.Duration, err error) {
	statement := "SHOW REPLICA STATUS"
	if session.MariaDB {
		statement = "SHOW ALL SLAVES STATUS"
	}
	rows, err := session.QueryContext(ctx, statement)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return 0, err
	}
	var seconds sql.NullInt64
	targets := make([]any, len(names))
	for i, name := range names {
		targets[i] = new(sql.RawBytes)
		if strings.HasPrefix(name, "Seconds_Behind_") {
			targets[i] = &seconds
		}
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return 0, err
		}
		if !seconds.Valid {
			return 0, errNotReplicating
		}
		lag = max(lag, roundedUp(seconds.Int64))
	}
	return lag, rows.Err()
}

func oldestOpenWrite(ctx context.Context, session *mysqlconn.Session) (time.Duration, error) {
	var seconds sql.NullInt64
	// trx_started is in the system's time zone, whatever the session's is.
	err := session.QueryRowContext(ctx, `SELECT MAX(TIMESTAMPDIFF(SECOND, trx_started, CONVERT_TZ(UTC_TIMESTAMP(), '+00:00', 'SYSTEM')))
		FROM information_schema.innodb_trx WHERE trx_rows_modified > 0`).Scan(&seconds)
	if err != nil || !seconds.Valid {
		return 0, err
	}
	return roundedUp(seconds.Int64), nil
}

// roundedUp allows for the fraction that a count of whole seconds has dropped.
func roundedUp(seconds int64) time.Duration { return time.Duration(max(0, seconds)+1) * time.Second }
