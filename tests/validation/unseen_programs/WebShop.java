import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/** Jetty under load on loopback: shoppers fill carts in their sessions, and most check out. */
public class WebShop extends HttpServlet {
    @Override
    @SuppressWarnings("unchecked")
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        List<String> cart = (List<String>) request.getSession().getAttribute("cart");
        if (cart == null) request.getSession().setAttribute("cart", cart = new ArrayList<>());
        for (int i = 0; i < 300; i++) cart.add("article " + request.getParameter("item") + " in variant " + i);
        response.getWriter().print(String.join("<li>", cart));
        if (request.getParameter("pay") != null) request.getSession().invalidate();
    }

    static void shop(URI shop, int seed, int visits) {
        Random random = new Random(seed);
        for (int visit = 0; visit < visits; visit++) {
            String cookie = null;
            for (int page = 0; page < 4; page++) {
                String query = "/?item=" + random.nextInt(100000) + (page == 3 && visit % 2 == 0 ? "&pay" : "");
                try {
                    HttpURLConnection call = (HttpURLConnection) shop.resolve(query).toURL().openConnection();
                    if (cookie != null) call.setRequestProperty("Cookie", cookie);
                    try (InputStream body = call.getInputStream()) {
                        while (body.skip(65536) > 0 || body.read() >= 0) {}
                    }
                    if (cookie == null) cookie = call.getHeaderField("Set-Cookie").split(";")[0];
                } catch (IOException failure) {
                    throw new IllegalStateException(failure);
                }
            }
        }
    }

    static void shopAll(URI shop) throws InterruptedException {
        int count = Integer.getInteger("shoppers", 4);
        Thread[] shoppers = IntStream.range(0, count)
                .mapToObj(seed -> new Thread(() -> shop(shop, seed, 800 / count))).toArray(Thread[]::new);
        for (Thread shopper : shoppers) shopper.start();
        for (Thread shopper : shoppers) shopper.join();
    }

    public static void main(String[] unused) throws Exception {
        Server server = new Server(new InetSocketAddress("127.0.0.1", 0));
        ServletContextHandler context = new ServletContextHandler(ServletContextHandler.SESSIONS);
        context.addServlet(new ServletHolder(new WebShop()), "/");
        server.setHandler(context);
        server.start();
        shopAll(server.getURI());
        server.stop();
    }
}
