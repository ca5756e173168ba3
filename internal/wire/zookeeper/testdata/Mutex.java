import java.util.List;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;

/** Takes Curator's mutex, and prints the error of each attempt that is refused. */
class Mutex {
    public static void main(String[] args) throws Exception {
        try (var client = CuratorFrameworkFactory.builder().connectString(args[0]).ensembleTracker(false)
                .authorization("digest", "bob:hunter2".getBytes()).defaultData(new byte[0])
                .retryPolicy(new RetryNTimes(0, 0)).build()) {
            client.start();
            client.blockUntilConnected();
            var zk = client.getZookeeperClient().getZooKeeper();
            var mutex = new InterProcessMutex(client, "/curator");
            while (!mutex.isAcquiredInThisProcess()) {
                try {
                    mutex.acquire();
                } catch (KeeperException e) {
                    System.out.println(e.getClass().getSimpleName());
                }
            }
            System.out.println(zk.getAllChildrenNumber("/curator") + " " + zk.getEphemerals("/curator").size());
            zk.addWatch("/curator", event -> {}, AddWatchMode.PERSISTENT_RECURSIVE);
            mutex.release();
            zk.multi(List.of(Op.getChildren("/curator"), Op.getData("/absent"), Op.getData("/curator")));
        }
    }
}
