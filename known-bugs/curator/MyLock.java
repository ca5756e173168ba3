import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.net.URLEncoder;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.leader.LeaderLatchListener;
import org.apache.curator.retry.ExponentialBackoffRetry;

/** Curator's LeaderLatch: to lead is to hold the lock, and closing the latch releases it. */
final class MyLock implements Protocol.Lock {
    /** A latch has no try, and even a free one takes time. */
    private static final long TRY_MILLIS = 1000;

    private final CuratorFramework client;

    MyLock(Protocol.Config config) throws Exception {
        client = CuratorFrameworkFactory.builder()
                .connectString(String.join(",", config.endpoints()))
                .ensembleTracker(false) // or Curator learns the servers' own addresses, and bypasses the faults
                .sessionTimeoutMs((int) config.ttlMillis())
                .connectionTimeoutMs((int) config.ttlMillis())
                .retryPolicy(new ExponentialBackoffRetry(1000, 3)) // as in Curator's own examples
                .build();
        client.start();
        if (!client.blockUntilConnected(15, SECONDS)) throw new IOException("no ZooKeeper server answered");
    }

    @Override
    public List<String> caps() {
        return List.of("renews");
    }

    @Override
    public Protocol.Grant acquire(Protocol.Request request) throws Exception {
        var latch = new LeaderLatch(client, "/latches/key-" + URLEncoder.encode(request.key(), UTF_8));
        var losses = new Losses();
        latch.addListener(losses);
        latch.start();
        if (!latch.await(request.waitMillis() > 0 ? request.waitMillis() : TRY_MILLIS, MILLISECONDS)) {
            latch.close();
            if (!client.getZookeeperClient().isConnected()) throw new IOException("the connection is down");
            return null;
        }
        // A latch that has lost the lead may win it back, but that is no longer this grant.
        long before = losses.count.get();
        Callable<Boolean> check = () -> latch.hasLeadership() && losses.count.get() == before;
        Callable<Boolean> release = () -> {
            boolean led = check.call();
            if (latch.getState() == LeaderLatch.State.STARTED) latch.close();
            return led;
        };
        return new Protocol.Grant(check, null, release, null);
    }

    private static final class Losses implements LeaderLatchListener {
        final AtomicLong count = new AtomicLong();

        @Override
        public void isLeader() {}

        @Override
        public void notLeader() {
            count.incrementAndGet();
        }
    }

    public static void main(String[] args) throws Exception {
        Protocol.serve(MyLock::new);
    }
}
