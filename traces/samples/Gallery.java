import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * The program behind gallery.hst: a photo browser that keeps its last few photos and a thumbnail of
 * every photo it has shown. The thumbnails end up scattered between the photos' buffers.
 */
public class Gallery {
    record Thumbnail(String caption, byte[] pixels) {}

    public static void main(String[] arguments) throws InterruptedException {
        Random random = new Random(1);
        ArrayDeque<byte[]> recent = new ArrayDeque<>();
        List<Thumbnail> thumbnails = new ArrayList<>();
        for (int photo = 0; photo < 160; photo++) {
            recent.add(new byte[(200 + 6 * photo + random.nextInt(400)) * 1024]);
            if (recent.size() > 6) recent.remove();
            List<String> tags = new ArrayList<>();
            for (int tag = 0; tag < 1500; tag++) tags.add("photo " + photo + ", tag " + tag);
            thumbnails.add(new Thumbnail(tags.get(random.nextInt(tags.size())), new byte[24 * 1024]));
            Thread.sleep(30);
        }
        System.out.println(thumbnails.size() + " photos");
    }
}
