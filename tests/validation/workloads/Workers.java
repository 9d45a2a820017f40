import java.util.concurrent.BrokenBarrierException;
import java.util.concurrent.CyclicBarrier;

/**
 * Four threads build a search tree each, query a neighbour's, and drop them, in rounds.
 * Barriers make all four trees live at once, so the peak does not depend on scheduling.
 */
public class Workers extends Thread {
    static final int THREADS = 4;
    static final int[] NODES_PER_ROUND = {30_000, 60_000, 90_000, 45_000};
    static final int QUERIES = 40_000;
    static final CyclicBarrier barrier = new CyclicBarrier(THREADS);
    static final Node[] trees = new Node[THREADS];

    static final class Node {
        final int key;
        final int[] values;
        Node left, right;

        Node(int key) {
            this.key = key;
            values = new int[4 + key % 24];
            values[0] = key;
        }
    }

    final int index;
    final Lehmer random;
    long checksum;

    Workers(int index) {
        this.index = index;
        random = new Lehmer(index + 1);
    }

    /** The node under which the key belongs. */
    static Node leafFor(Node node, int key) {
        while (true) {
            Node child = key < node.key ? node.left : node.right;
            if (child == null) return node;
            node = child;
        }
    }

    void build(int nodes) {
        Node root = new Node(1 << 29);
        for (int i = 1; i < nodes; i++) {
            Node node = new Node(random.next(1 << 30));
            Node parent = leafFor(root, node.key);
            if (node.key < parent.key) parent.left = node;
            else parent.right = node;
            checksum += Integer.toString(node.key).length();
        }
        trees[index] = root;
    }

    void query(Node root) {
        for (int i = 0; i < QUERIES; i++) {
            int[] answer = leafFor(root, random.next(1 << 30)).values.clone();
            checksum += new StringBuilder().append(answer[0]).append(':').append(i).toString().hashCode();
        }
    }

    @Override
    public void run() {
        try {
            for (int nodes : NODES_PER_ROUND) {
                build(nodes);
                barrier.await();
                query(trees[(index + 1) % THREADS]);
                barrier.await();
                trees[index] = null;
                barrier.await();
            }
        } catch (InterruptedException | BrokenBarrierException | Error e) {
            // The other threads would wait at the barrier for ever.
            e.printStackTrace();
            System.exit(1);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Workers[] workers = new Workers[THREADS];
        for (int i = 0; i < THREADS; i++) workers[i] = new Workers(i);
        for (Workers worker : workers) worker.start();
        long checksum = 0;
        for (Workers worker : workers) {
            worker.join();
            checksum += worker.checksum;
        }
        System.out.println("workers " + checksum);
    }
}
