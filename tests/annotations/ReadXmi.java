import java.io.FileInputStream;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import org.apache.uima.UIMAFramework;
import org.apache.uima.cas.CAS;
import org.apache.uima.cas.Type;
import org.apache.uima.cas.impl.XmiCasDeserializer;
import org.apache.uima.cas.text.AnnotationFS;
import org.apache.uima.util.CasCreationUtils;
import org.apache.uima.util.XMLInputSource;

/** Prints each event's label and covered text (in Base64), as Apache UIMA's strict reader sees them. */
public class ReadXmi {
    public static void main(String[] args) throws Exception {
        var types = UIMAFramework.getXMLParser().parseTypeSystemDescription(new XMLInputSource(args[0]));
        for (int i = 1; i < args.length; i++) {
            CAS cas = CasCreationUtils.createCas(types, null, null);
            XmiCasDeserializer.deserialize(new FileInputStream(args[i]), cas, false);
            Type event = cas.getTypeSystem().getType("webanno.custom.SemPredGLOB");
            for (AnnotationFS found : cas.<AnnotationFS>getAnnotationIndex(event)) {
                byte[] text = found.getCoveredText().getBytes(StandardCharsets.UTF_8);
                String label = found.getStringValue(event.getFeatureByBaseName("category"));
                System.out.println(label + " " + Base64.getEncoder().encodeToString(text));
            }
        }
    }
}
