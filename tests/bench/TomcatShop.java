import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import org.apache.catalina.startup.Tomcat;

/**
 * A short run of Tomcat, with WebShop's shoppers. The argument is a folder for Tomcat's own files.
 * The servlet is WebShop's again, since Tomcat 10 takes the jakarta types and Jetty 9 the javax ones.
 */
public class TomcatShop extends HttpServlet {
    @Override
    @SuppressWarnings("unchecked")
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        List<String> cart = (List<String>) request.getSession().getAttribute("cart");
        if (cart == null) request.getSession().setAttribute("cart", cart = new ArrayList<>());
        for (int i = 0; i < 300; i++) cart.add("article " + request.getParameter("item") + " in variant " + i);
        response.getWriter().print(String.join("<li>", cart));
        if (request.getParameter("pay") != null) request.getSession().invalidate();
    }

    public static void main(String[] folder) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setSilent(true);
        tomcat.setBaseDir(folder[0]);
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Tomcat.addServlet(tomcat.addContext("", null), "shop", new TomcatShop()).addMapping("/");
        tomcat.start();
        WebShop.shopAll(URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort()));
        tomcat.stop();
        tomcat.destroy();
    }
}
