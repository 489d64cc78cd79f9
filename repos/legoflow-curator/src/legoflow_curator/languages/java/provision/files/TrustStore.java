import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;

/** Usage: TrustStore BUNDLE STORE. keytool would take one start of Java for each certificate. */
public final class TrustStore {
    public static void main(String[] paths) throws Exception {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        try (InputStream bundle = new FileInputStream(paths[0])) {
            for (Certificate authority : CertificateFactory.getInstance("X.509").generateCertificates(bundle)) {
                store.setCertificateEntry("authority-" + store.size(), authority);
            }
        }
        try (OutputStream output = new FileOutputStream(paths[1])) {
            store.store(output, new char[0]);
        }
    }
}
